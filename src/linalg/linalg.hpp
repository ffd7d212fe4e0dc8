#pragma once

#include <span>
#include <string_view>
#include "base/sparse.hpp"
#include "linalg/matrix.hpp"
#include "parallel/communicator.hpp"

namespace mlptrain::linalg {

// `T` is float or double. Results go to the caller's memory, which must not overlap the input. The
// same input on the same workers gives the same bits. An empty matrix, a value that is not finite
// or a result of the wrong shape is an `InputError` on every rank.

/// The threads and ranks of a call. With several ranks a call is collective: each passes its own
/// rows of the matrix, in the order of the ranks, and may have none.
struct Workers {
  size_t threads = 1;  ///< On each rank.
  Communicator ranks;
};

enum class QrMethod { cholesky, householder };

/// Factors the m x n matrix `a` into `q`, m x k with orthonormal columns, and `r`, k x n and upper
/// triangular with no negative diagonal entry, where k = min(m, n). A rank gets its own rows of
/// `q`, and all of `r`.
template <class T>
QrMethod qr(Input<T> a, View<T> q, View<T> r, const Workers& workers = {});

/// The same for `count` matrices of one shape, each below the last in `a`, `q` and `r`. Returns how
/// many took Cholesky QR. A matrix's bits do not depend on the threads or on its neighbours.
/// Here `q` may be `a` itself, unless the matrices are wide.
template <class T>
size_t qr_stack(size_t count, Input<T> a, View<T> q, View<T> r, size_t threads = 1);

enum class SvdMethod { gram, qr, randomised };

/// Where the top K singular triplets of an m x n matrix go. The largest entry of each row of `vt`
/// is positive.
template <class T>
struct Triplets {
  View<T> u;       ///< This rank's rows of m x K. Left as the default, it is not written.
  std::span<T> s;  ///< The K values, largest first.
  View<T> vt;      ///< K x n.
};

struct SvdReport {
  SvdMethod method;
  /// The kept share of the sum of squares, which for centred columns is that of the variance.
  double explained_variance;
  /// An estimate of the Frobenius norm of [A V - U S; A' U - V S], over the largest value.
  double residual;
};

/// The truncated SVD of `a`, which is not centred first. The arithmetic is in double.
template <class T>
SvdReport svd(Input<T> a, const Triplets<T>& out, const Workers& workers = {});
template <class T>
SvdReport svd(const SparseMatrix& a, const Triplets<T>& out, size_t threads = 1);

std::string_view name_of(SvdMethod method);

/// `qr` for any finite matrix, by a tree of Householder factorisations over blocks of rows, threads
/// and ranks (TSQR). If `q` has no columns, only `r` is formed.
template <class T>
void householder_qr(Input<T> a, View<T> q, View<T> r, const Workers& workers);

}  // namespace mlptrain::linalg
