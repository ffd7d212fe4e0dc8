#pragma once

#include "linalg/linalg.hpp"

namespace mlptrain::linalg {

/// Tries `qr` of a tall matrix through the Cholesky factor of its Gram matrix, done twice. Returns
/// false on every rank, with `q` overwritten, unless it has checked that the result is accurate.
template <class T>
[[nodiscard]] bool cholesky_qr(Input<T> a, View<T> q, View<T> r, const Workers& workers);

}  // namespace mlptrain::linalg
