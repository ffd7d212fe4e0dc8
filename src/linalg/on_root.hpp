#pragma once

#include "linalg/blas.hpp"
#include "linalg/linalg.hpp"

namespace mlptrain::linalg {

// Collective forms of the small factorisations. The root's result goes to every rank, because the
// least difference in rounding could turn or flip their vectors.

Spectrum top_eigenpairs_on_root(View<double> symmetric, size_t count, const Workers& workers);
SquareSvd top_triplets_on_root(View<double> square, size_t count, const Workers& workers);

}  // namespace mlptrain::linalg
