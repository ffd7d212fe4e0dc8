#pragma once

#include "linalg/linalg.hpp"
#include "linalg/matrix.hpp"

namespace mlptrain::linalg {

/// The Householder QR of one block of any shape, with Q kept as its reflectors.
template <class T>
class HouseholderQr {
 public:
  HouseholderQr() = default;
  explicit HouseholderQr(Input<T> a);

  /// The rows of R, and the columns of Q.
  [[nodiscard]] size_t count() const { return std::min(factors_.rows, factors_.columns); }

  /// Its diagonal may have any signs.
  [[nodiscard]] Matrix<T> r() const;

  /// out = Q c.
  void multiply(Input<T> c, View<T> out) const;

 private:
  Matrix<T> factors_;  // Column-major, as LAPACK leaves them.
  Matrix<T> panels_;   // The triangles that combine each panel's reflectors.
};

/// `qr` for any finite matrix, by a tree of Householder factorisations over blocks of rows, threads
/// and ranks (TSQR). If `q` has no columns, only `r` is formed.
template <class T>
void householder_qr(Input<T> a, View<T> q, View<T> r, const Workers& workers);

}  // namespace mlptrain::linalg
