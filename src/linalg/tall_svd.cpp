#include "linalg/tall_svd.hpp"

#include <fmt/format.h>
#include <cmath>
#include <limits>
#include "linalg/lanczos.hpp"
#include "linalg/on_root.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {
namespace {

// Beyond this, LAPACK's workspace for an n x n matrix outgrows its 32-bit indices.
constexpr size_t most_direct_columns = 23'000;

// The relative error that squaring the matrix leaves in the last of these values.
double error_from_squaring(const std::vector<double>& values) {
  const double span = values.front() / values.back();
  return values.back() > 0 ? span * span * std::numeric_limits<double>::epsilon() : 1;
}

Spectrum from_gram(const LinearOperator& a, size_t count) {
  Spectrum top = top_eigenpairs_on_root(a.gram(), count, a.workers());
  for (double& value : top.values) {
    value = std::sqrt(std::max(value, 0.0));
  }
  return top;
}

// Finds the right vectors. A method is tried if its shape suits, and kept if it proves accurate.
std::pair<SvdMethod, Spectrum> find_right(const LinearOperator& a, size_t count) {
  const bool is_direct_possible = a.columns() <= most_direct_columns;
  const double direct_cost = is_direct_possible ? a.cost_of_gram() + 4 * std::pow(a.columns(), 3)
                                                : std::numeric_limits<double>::max();
  if (usual_cost_of_lanczos(a, count) < direct_cost && a.sum_of_squares() > 0) {
    if (std::optional<Spectrum> top = lanczos(a, count, direct_cost)) {
      return {SvdMethod::randomised, std::move(*top)};
    }
  }
  if (!is_direct_possible) {
    throw AgreedError<RunError>(
        "the matrix",
        fmt::format("the randomised method cannot resolve its top {} values, and the others stop "
                    "at {} rows or columns, whichever are fewer",
                    count, most_direct_columns),
        "Ask for fewer values.");
  }
  if (Spectrum top = from_gram(a, count); error_from_squaring(top.values) <= 1e-8) {
    return {SvdMethod::gram, std::move(top)};
  }
  return {SvdMethod::qr, top_triplets_on_root(a.triangle(), count, a.workers()).right};
}

// Finds the left vectors, as A V / S. That magnifies the errors in V as squaring does, so for a
// wide span of values it takes the SVD of A V, which also corrects `right`.
void find_left(const LinearOperator& a, Spectrum& right, View<double> left) {
  const size_t count = left.columns;
  a.times(Op::plain, right.vectors, left, {});
  if (error_from_squaring(right.values) <= 1e-11) {
    parallel_for(left.rows, a.workers().threads, [&](Range mine, size_t) {
      for (size_t row = mine.begin; row < mine.end; ++row) {
        std::transform(left[row], left[row] + count, right.values.begin(), left[row],
                       std::divides());
      }
    });
    return;
  }
  const Matrix<double> q(left.rows, count);
  const Matrix<double> r(count, count);
  qr(left, q, r, a.workers());
  const SquareSvd small = top_triplets_on_root(r, count, a.workers());
  right = {small.right.values, product(right.vectors, small.right.vectors)};
  multiply(q, Op::plain, small.left, Op::plain, left);
}

// Checks a few random combinations of the triplets, since all would cost as much as finding U.
double estimate_residual(const LinearOperator& a, Input<double> left, const Spectrum& right) {
  const Matrix<double> mix = random_rows(0, right.values.size(), 4, 0);
  const Matrix<double> scaled(mix.rows, mix.columns);
  for (size_t i = 0; i < mix.values().size(); ++i) {
    mix.data[i] = std::copysign(1 / std::sqrt(mix.columns), mix.data[i]);
    scaled.data[i] = mix.data[i] * right.values[i / mix.columns];
  }
  const Matrix<double> forward = product(left, scaled);
  const Matrix<double> backward = product(right.vectors, scaled);
  a.times(Op::plain, product(right.vectors, mix), forward, {1, -1});
  a.times(Op::transposed, product(left, mix), backward, {1, -1});
  double squares = sum_of_squares(forward);
  a.workers().ranks.sum(std::span(&squares, 1));
  return std::sqrt(squares + sum_of_squares(backward)) / right.values.front();
}

}  // namespace

TallSvd tall_svd(const LinearOperator& a, View<double> left) {
  const size_t count = left.columns;
  auto [method, right] = find_right(a, count);
  find_left(a, right, left);

  SvdReport report{.method = method, .explained_variance = 1, .residual = 0};
  if (a.sum_of_squares() > 0) {
    const double kept = sum_of_squares({right.values.data(), 1, count});
    report.explained_variance = std::min(1.0, kept / a.sum_of_squares());
    report.residual = estimate_residual(a, left, right);
  }
  for (double& value : right.values) {
    value /= a.scale();
  }
  return {std::move(right), report};
}

}  // namespace mlptrain::linalg
