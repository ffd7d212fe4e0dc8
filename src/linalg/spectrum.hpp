#pragma once

#include <vector>
#include "linalg/linalg.hpp"

namespace mlptrain::linalg {

/// Values, largest first, with a vector for each in the columns of a matrix.
struct Spectrum {
  std::vector<double> values;
  Matrix<double> vectors;
};

struct SquareSvd {
  Matrix<double> left;  ///< A vector in each column.
  Spectrum right;
};

// Both are collective, and overwrite their small matrix. The root's result goes to every rank,
// because the least difference in rounding could turn or flip their vectors.

/// The `count` largest eigenvalues of a symmetric matrix, of which the upper triangle is given.
Spectrum top_eigenpairs(View<double> symmetric, size_t count, const Workers& workers);

/// The `count` largest singular triplets.
SquareSvd top_triplets(View<double> square, size_t count, const Workers& workers);

}  // namespace mlptrain::linalg
