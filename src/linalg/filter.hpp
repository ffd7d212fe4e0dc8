#pragma once

#include <span>
#include "linalg/operand.hpp"

namespace mlptrain::linalg {

/// Stands in for A a matrix with the same singular vectors, and each value s replaced by
/// cut T(s / cut), where T is the Chebyshev polynomial of an odd degree. Values below the cut stay
/// below it, and those above move far apart. The default is A itself.
class Filter {
 public:
  Filter() = default;

  /// The steepest one of at most this degree that keeps the top values accurate. `estimates` are
  /// lower bounds on them, largest first, and the first must be close.
  Filter(std::span<const double> estimates, size_t most_degree);

  /// How many products with A one of its own takes.
  [[nodiscard]] size_t degree() const { return degree_; }

  /// The value of A that gives this one.
  [[nodiscard]] double undo(double value) const;

  /// Writes its product with `x`, or that of its transpose, to `out`.
  void times(const Operand& a, Take take, Input<double> x, View<double> out) const;

 private:
  size_t degree_ = 1;
  double cut_ = 1;
};

}  // namespace mlptrain::linalg
