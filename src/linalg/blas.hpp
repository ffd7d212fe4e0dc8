#pragma once

#include "linalg/fortran.hpp"
#include "linalg/matrix.hpp"

namespace mlptrain::linalg {

// BLAS and LAPACK in row-major terms. Of a symmetric or triangular matrix, only the upper triangle
// is read or written. Fortran sees a row-major matrix as its transpose. So factors swap places, and
// our upper triangle is its lower one.

/// BLAS's op(A): the matrix or its transpose.
enum class Op : char { plain = 'N', transposed = 'T' };

/// c = alpha a b + beta c.
template <class T>
void multiply(Input<T> a, Op op_a, Input<T> b, Op op_b, View<T> c, double alpha = 1,
              double beta = 0) {
  static const FortranRoutine<T> gemm("gemm");
  // Fortran refuses a stride of zero, even for an empty matrix.
  const auto stride_of = [](Input<T> matrix) { return std::max<size_t>(matrix.stride, 1); };
  const size_t inner = op_a == Op::plain ? a.columns : a.rows;
  gemm(op_b, op_a, c.columns, c.rows, inner, alpha, b.data, stride_of(b), a.data, stride_of(a),
       beta, c.data, stride_of(c));
}

inline Matrix<double> product(Input<double> a, Input<double> b) {
  Matrix<double> result(a.rows, b.columns);
  multiply(a, Op::plain, b, Op::plain, result);
  return result;
}

/// gram = a' a + beta gram.
template <class T>
void syrk_upper(Input<T> a, View<T> gram, double beta) {
  static const FortranRoutine<T> syrk("syrk");
  syrk('L', 'N', a.columns, a.rows, 1.0, a.data, a.stride, beta, gram.data, gram.stride);
}

/// b = b triangle.
template <class T>
void trmm_right(View<T> b, Input<T> triangle) {
  static const FortranRoutine<T> trmm("trmm");
  trmm('L', 'L', 'N', 'N', b.columns, b.rows, 1.0, triangle.data, triangle.stride, b.data,
       b.stride);
}

/// b = b / triangle.
template <class T>
void trsm_right(View<T> b, Input<T> triangle) {
  static const FortranRoutine<T> trsm("trsm");
  trsm('L', 'L', 'N', 'N', b.columns, b.rows, 1.0, triangle.data, triangle.stride, b.data,
       b.stride);
}

/// Replaces `gram` by the R with R' R = gram, unless it is not positive definite.
[[nodiscard]] inline bool cholesky(View<double> gram) {
  static const FortranRoutine<double> potrf("potrf");
  int status = 0;
  potrf('L', gram.rows, gram.data, gram.stride, &status);
  return status == 0;
}

inline void invert_triangle(View<double> triangle) {
  static const FortranRoutine<double> trtri("trtri");
  trtri.checked('L', 'N', triangle.rows, triangle.data, triangle.stride);
}

}  // namespace mlptrain::linalg
