#pragma once

#include <limits>
#include <vector>
#include "linalg/linalg.hpp"
#include "linalg/matrix.hpp"

namespace mlptrain::test {

// Matrices whose answers are known by construction, and checks in plain loops that use no BLAS.

using linalg::Input;
using linalg::Matrix;

template <class T>
inline constexpr double epsilon_of = std::numeric_limits<T>::epsilon();

/// `count` values that fall evenly, in their logarithms, from 1 to `last`.
std::vector<double> falling_to(double last, size_t count);

/// A random matrix with these singular values, and zeros for the rest.
Matrix<double> with_values(size_t rows, size_t columns, const std::vector<double>& values,
                           size_t seed = 0);

/// One with at most four entries in a row or a column. It takes an even number of values.
SparseMatrix sparse_with_values(size_t rows, size_t columns, const std::vector<double>& values);

Matrix<double> naive_product(Input<double> a, Input<double> b);
double two_norm(Input<double> a);
/// The 2-norms of a - b, and of q' q - I.
double distance(Input<double> a, Input<double> b);
double loss_of_orthogonality(Input<double> q);

/// Whatever the precision of the work, these hold doubles.
struct Factors {
  Matrix<double> q;
  Matrix<double> r;
  linalg::QrMethod method;
};

struct Decomposition {
  Matrix<double> u;
  std::vector<double> s;
  Matrix<double> vt;
  linalg::SvdReport report;
};

template <class T>
Factors qr_in(Input<double> a, size_t all_rows, const linalg::Workers& workers);
template <class T>
Decomposition svd_in(Input<double> a, size_t count, const linalg::Workers& workers = {2});
Decomposition svd_of(const SparseMatrix& a, size_t count);

Matrix<double> dense_of(const SparseMatrix& a);
/// The larger 2-norm of A V - U S and A' U - V S.
double true_residual(Input<double> a, const Decomposition& svd);

}  // namespace mlptrain::test
