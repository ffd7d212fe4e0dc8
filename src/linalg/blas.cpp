#include "linalg/blas.hpp"

#include "linalg/fortran.hpp"

namespace mlptrain::linalg {

// Fortran sees a row-major matrix as its transpose. So factors swap places, and our upper triangle
// is its lower one.

namespace {

using Lapack = FortranRoutine<double>;

// Fortran refuses a stride of zero, even for an empty matrix.
template <class T>
size_t stride_of(View<T> matrix) {
  return std::max<size_t>(matrix.stride, 1);
}

}  // namespace

template <class T>
void multiply(Input<T> a, Op op_a, Input<T> b, Op op_b, View<T> c, double alpha, double beta) {
  static const FortranRoutine<T> gemm("gemm");
  const size_t inner = op_a == Op::plain ? a.columns : a.rows;
  gemm(op_b, op_a, c.columns, c.rows, inner, alpha, b.data, stride_of(b), a.data, stride_of(a),
       beta, c.data, stride_of(c));
}

Matrix<double> product(Input<double> a, Input<double> b, Op op_a) {
  Matrix<double> result(op_a == Op::plain ? a.rows : a.columns, b.columns);
  multiply(a, op_a, b, Op::plain, result);
  return result;
}

template <class T>
void syrk_upper(Input<T> a, View<T> gram, double beta) {
  static const FortranRoutine<T> syrk("syrk");
  syrk('L', 'N', a.columns, a.rows, 1.0, a.data, a.stride, beta, gram.data, gram.stride);
}

template <class T>
void trmm_right(View<T> b, Input<T> triangle) {
  static const FortranRoutine<T> trmm("trmm");
  trmm('L', 'L', 'N', 'N', b.columns, b.rows, 1.0, triangle.data, triangle.stride, b.data,
       b.stride);
}

template <class T>
void trsm_right(View<T> b, Input<T> triangle) {
  static const FortranRoutine<T> trsm("trsm");
  trsm('L', 'L', 'N', 'N', b.columns, b.rows, 1.0, triangle.data, triangle.stride, b.data,
       b.stride);
}

bool cholesky(View<double> gram) {
  static const Lapack potrf("potrf");
  int status = 0;
  potrf('L', gram.rows, gram.data, gram.stride, &status);
  return status == 0;
}

void invert_triangle(View<double> triangle) {
  static const Lapack trtri("trtri");
  trtri.checked('L', 'N', triangle.rows, triangle.data, triangle.stride);
}

SquareSvd top_triplets(View<double> square, size_t count, size_t threads) {
  static const Lapack gesdd("gesdd");
  const size_t n = square.rows;
  const BlasThreads blas(n < least_threaded_order ? 1 : threads);
  std::vector<double> values(n);
  const Matrix<double> left(n, n);
  const Matrix<double> right(n, n);  // A vector in each row.
  std::vector<int> indices(8 * n);
  Lapack::with_workspace([&](double* work, auto size) {
    gesdd.checked('S', n, n, square.data, square.stride, values.data(), right.data, n, left.data, n,
                  work, size, indices.data());
  });
  values.resize(count);
  return {copy_as<double>(left.column_range({0, count})),
          {values, transposed(right.row_range({0, count}))}};
}

template void multiply(Input<float>, Op, Input<float>, Op, View<float>, double, double);
template void multiply(Input<double>, Op, Input<double>, Op, View<double>, double, double);
template void syrk_upper(Input<float>, View<float>, double);
template void syrk_upper(Input<double>, View<double>, double);
template void trmm_right(View<float>, Input<float>);
template void trmm_right(View<double>, Input<double>);
template void trsm_right(View<float>, Input<float>);
template void trsm_right(View<double>, Input<double>);

}  // namespace mlptrain::linalg
