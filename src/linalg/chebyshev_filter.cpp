#include "linalg/chebyshev_filter.hpp"

#include <cmath>

namespace mlptrain::linalg {

// Above the cut, T(s / cut) = cosh(degree acosh(s / cut)).

ChebyshevFilter::ChebyshevFilter(std::span<const double> estimates, size_t most_degree) {
  // Rounding is relative to the first value, and must stay far below the tolerance of the last.
  constexpr double most_growth = 1e5;
  for (size_t degree = 3; degree <= most_degree; degree += 2) {
    // The last value gets at least twice the cut. Then a residual that is small for the filtered
    // matrix is about as small for A.
    const auto times = static_cast<double>(degree);
    const double cut = estimates.back() / std::cosh(std::acosh(2.0) / times);
    if (!(std::cosh(times * std::acosh(estimates.front() / cut)) <= most_growth)) {
      return;
    }
    degree_ = degree;
    cut_ = cut;
  }
}

double ChebyshevFilter::undo(double value) const {
  if (degree_ == 1) {
    return value;
  }
  const double growth = std::max(1.0, value / cut_);
  return cut_ * std::cosh(std::acosh(growth) / static_cast<double>(degree_));
}

void ChebyshevFilter::times(const LinearOperator& a, Op take, Input<double> x,
                            View<double> out) const {
  const Op back = take == Op::plain ? Op::transposed : Op::plain;
  // A sparse product reads rows at random, so they should lie close together.
  const Matrix<double> even = copy_as<double>(x);
  a.times(take, even, out, {});
  for (size_t degree = 1; degree < degree_; degree += 2) {
    a.times(back, out, even, {2 / (cut_ * cut_), -1});
    a.times(take, even, out, {2, -1});
  }
}

}  // namespace mlptrain::linalg
