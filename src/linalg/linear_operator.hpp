#pragma once

#include <memory>
#include "linalg/blas.hpp"
#include "linalg/linalg.hpp"
#include "linalg/parallel_for.hpp"

namespace mlptrain::linalg {

/// The scalars of GEMM: out = alpha * product + beta * out.
struct AlphaBeta {
  double alpha = 1;
  double beta = 0;

  [[nodiscard]] double operator()(double product, double before) const {
    return beta == 0 ? alpha * product : alpha * product + beta * before;
  }
};

/// The matrix A of an SVD, which has no more columns than rows. Whatever its storage, it acts in
/// double, scaled by a power of two so that no square overflows. Making one and all its products
/// are collective.
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  [[nodiscard]] size_t rows() const { return rows_; }  ///< On this rank.
  [[nodiscard]] size_t columns() const { return columns_; }
  [[nodiscard]] RowDistribution place() const { return place_; }
  [[nodiscard]] const Workers& workers() const { return workers_; }
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] double sum_of_squares() const { return sum_of_squares_; }

  /// out = alpha op(A) x + beta out. Whichever is as tall as A is distributed by rows.
  virtual void times(Op take, Input<double> x, View<double> out, AlphaBeta blend) const;
  /// The upper triangle of A' A.
  [[nodiscard]] virtual Matrix<double> gram() const;
  /// The R of A's QR factorisation.
  [[nodiscard]] Matrix<double> triangle() const;

  // Costs are in the time of one operation of a large matrix product, summed over the ranks.
  [[nodiscard]] virtual double cost_per_vector() const;
  [[nodiscard]] virtual double cost_of_gram() const;

 protected:
  LinearOperator(size_t rows, size_t columns, const Workers& workers);

  /// Sets the scale and the sum of squares, from a function that sums this rank's scaled squares.
  void measure(const std::function<double()>& sum_squares);

  /// Writes some of this rank's rows, scaled.
  virtual void write_rows(Range rows, View<double> out) const = 0;
  /// A view of the scaled rows: in place if possible, and else in `scratch`, which may grow.
  virtual View<const double> block(Range rows, Matrix<double>& scratch) const;

 private:
  size_t rows_;
  size_t columns_;
  Workers workers_;
  RowDistribution place_;
  double scale_ = 1;
  double sum_of_squares_ = 0;
};

/// Both keep references to their arguments. A non-finite value makes the sum of squares so too.
template <class T>
std::unique_ptr<LinearOperator> dense_operator(View<const T> a, const Workers& workers);
std::unique_ptr<LinearOperator> sparse_operator(const SparseMatrix& a,
                                                const SparseMatrix& transposed, size_t threads);

}  // namespace mlptrain::linalg
