#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace mlptrain::reporting {

struct Extent {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double least_positive = HUGE_VAL;

  void include(double value);
};

struct Tick {
  double value;
  std::string label;
};

/// One side of a chart: it covers an extent, and has ticks at round values.
class Axis {
 public:
  static Axis linear(Extent extent);
  /// Values of zero or less lie at its start.
  static Axis logarithmic(Extent extent);

  /// From 0 at its start to 1 at its end.
  [[nodiscard]] double place(double value) const;
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  bool in_decades_ = false;
  double start_ = 0;
  double end_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace mlptrain::reporting
