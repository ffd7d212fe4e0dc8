#pragma once

#include "linalg/blas.hpp"

namespace mlptrain::linalg {

/// The `count` largest eigenvalues of a symmetric matrix, of which the upper triangle is given and
/// then overwritten.
Spectrum top_eigenpairs(View<double> symmetric, size_t count, size_t threads);

}  // namespace mlptrain::linalg
