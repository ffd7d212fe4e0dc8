#pragma once

#include <span>
#include "linalg/linear_operator.hpp"

namespace mlptrain::linalg {

/// A polynomial filter: a matrix with A's singular vectors, and each singular value s replaced by
/// cut T(s / cut), where T is the Chebyshev polynomial of an odd degree. Values below the cut stay
/// below it, and those above move far apart. The default is A itself.
class ChebyshevFilter {
 public:
  ChebyshevFilter() = default;

  /// The steepest one of at most this degree that keeps the top values accurate. `estimates` are
  /// lower bounds on them, largest first, and the first must be close.
  ChebyshevFilter(std::span<const double> estimates, size_t most_degree);

  /// How many products with A one of its own takes.
  [[nodiscard]] size_t degree() const { return degree_; }

  /// Maps a filtered singular value back to A's.
  [[nodiscard]] double undo(double value) const;

  /// Writes its product with `x`, or that of its transpose, to `out`.
  void times(const LinearOperator& a, Op take, Input<double> x, View<double> out) const;

 private:
  size_t degree_ = 1;
  double cut_ = 1;
};

}  // namespace mlptrain::linalg
