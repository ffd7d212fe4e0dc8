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

/// A chart's axis, with ticks at round values.
class Axis {
 public:
  static Axis linear(Extent extent);
  /// Values of zero or less lie at its start.
  static Axis logarithmic(Extent extent);

  /// A value's position, from 0 at the axis's start to 1 at its end.
  [[nodiscard]] double place(double value) const;
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  bool in_decades_ = false;
  double start_ = 0;
  double end_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace mlptrain::reporting
