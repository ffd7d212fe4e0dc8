#pragma once

#include <vector>
#include "linalg/matrix.hpp"

namespace mlptrain::linalg {

// BLAS and LAPACK in row-major terms. Of a symmetric or triangular matrix, only the upper triangle
// is read or written.

/// Factoring a smaller square takes so many short steps that threads only wait for each other.
inline constexpr size_t least_threaded_order = 400;

/// BLAS's op(A): the matrix or its transpose.
enum class Op : char { plain = 'N', transposed = 'T' };

/// c = alpha a b + beta c.
template <class T>
void multiply(Input<T> a, Op op_a, Input<T> b, Op op_b, View<T> c, double alpha = 1,
              double beta = 0);

Matrix<double> product(Input<double> a, Input<double> b, Op op_a = Op::plain);

/// gram = a' a + beta gram.
template <class T>
void syrk_upper(Input<T> a, View<T> gram, double beta);

/// b = b triangle.
template <class T>
void trmm_right(View<T> b, Input<T> triangle);

/// b = b / triangle.
template <class T>
void trsm_right(View<T> b, Input<T> triangle);

/// Replaces `gram` by the R with R' R = gram, unless it is not positive definite.
[[nodiscard]] bool cholesky(View<double> gram);

void invert_triangle(View<double> triangle);

/// Values, largest first, with a vector for each in the columns of a matrix.
struct Spectrum {
  std::vector<double> values;
  Matrix<double> vectors;
};

struct SquareSvd {
  Matrix<double> left;  ///< A vector in each column.
  Spectrum right;
};

/// The `count` largest singular triplets of a square matrix, which is overwritten.
SquareSvd top_triplets(View<double> square, size_t count, size_t threads);

}  // namespace mlptrain::linalg
