#pragma once

#include "linalg/linalg.hpp"

namespace mlptrain::linalg {

/// `qr` for any finite matrix, by a tree of Householder factorisations over blocks of rows, threads
/// and ranks (TSQR). If `q` has no columns, only `r` is formed.
template <class T>
void householder_qr(Input<T> a, View<T> q, View<T> r, const Workers& workers);

}  // namespace mlptrain::linalg
