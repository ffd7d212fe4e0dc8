#pragma once

#include <memory>
#include "linalg/blas.hpp"
#include "linalg/linalg.hpp"
#include "linalg/teamwork.hpp"

namespace mlptrain::linalg {

/// What a product does to its result: out = fresh product + old out.
struct Blend {
  double fresh = 1;
  double old = 0;

  [[nodiscard]] double operator()(double product, double before) const {
    return old == 0 ? fresh * product : fresh * product + old * before;
  }
};

/// The matrix A of an SVD, which has no more columns than rows. Whatever its storage, it acts in
/// double, scaled by a power of two so that no square overflows. Making one and all its products
/// are collective.
class Operand {
 public:
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;
  virtual ~Operand() = default;

  [[nodiscard]] size_t rows() const { return rows_; }  ///< On this rank.
  [[nodiscard]] size_t columns() const { return columns_; }
  [[nodiscard]] Placement place() const { return place_; }
  [[nodiscard]] const Workers& workers() const { return workers_; }
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] double sum_of_squares() const { return sum_of_squares_; }

  /// Blends A x, or A' x, into `out`. Of whichever is as tall as A, a rank has only its own rows.
  virtual void times(Take take, Input<double> x, View<double> out, Blend blend) const;
  /// The upper triangle of A' A.
  [[nodiscard]] virtual Matrix<double> gram() const;
  /// The R of A's QR factorisation.
  [[nodiscard]] Matrix<double> triangle() const;

  // Costs are in the time of one operation of a large matrix product, summed over the ranks.
  [[nodiscard]] virtual double cost_per_vector() const;
  [[nodiscard]] virtual double cost_of_gram() const;

 protected:
  Operand(size_t rows, size_t columns, const Workers& workers);

  /// Sets the scale and the sum of squares, from a function that sums this rank's scaled squares.
  void measure(const std::function<double()>& sum_squares);

  /// Writes some of this rank's rows, scaled.
  virtual void write_rows(Range rows, View<double> out) const = 0;
  /// The same rows, where they lie if that is possible, and else in `scratch`, which may grow.
  virtual View<const double> block(Range rows, Matrix<double>& scratch) const;

 private:
  template <class Add>
  Matrix<double> sum_over_blocks(size_t width, const Add& add) const;

  size_t rows_;
  size_t columns_;
  Workers workers_;
  Placement place_;
  double scale_ = 1;
  double sum_of_squares_ = 0;
};

/// Both refer to their arguments. The sum of squares is not finite if any value is not.
template <class T>
std::unique_ptr<Operand> dense_operand(View<const T> a, const Workers& workers);
std::unique_ptr<Operand> sparse_operand(const SparseMatrix& a, const SparseMatrix& transposed,
                                        size_t threads);

}  // namespace mlptrain::linalg
