#pragma once

#include <optional>
#include "linalg/linear_operator.hpp"
#include "linalg/spectrum.hpp"

namespace mlptrain::linalg {

/// What `lanczos` may be expected to cost, in the units of `LinearOperator`. Infinite if the matrix
/// is too small for it.
double usual_cost_of_lanczos(const LinearOperator& a, size_t count);

/// The top `count` singular values and right vectors, by block Lanczos bidiagonalisation from
/// random vectors, restarted until every residual is small. Where the values lie close and
/// products are cheap, it works through a filter. Gives up once `budget` will not suffice.
std::optional<Spectrum> lanczos(const LinearOperator& a, size_t count, double budget);

/// Rows from `first_row` on of a counter-based uniform matrix in [-1, 1), seeded by `draw`.
Matrix<double> random_rows(size_t first_row, size_t rows, size_t columns, size_t draw);

}  // namespace mlptrain::linalg
