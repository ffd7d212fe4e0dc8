#include <array>
#include "linalg/linear_operator.hpp"

namespace mlptrain::linalg {
namespace {

class SparseOperator final : public LinearOperator {
 public:
  SparseOperator(const SparseMatrix& a, const SparseMatrix& transposed, size_t threads)
      : LinearOperator(a.rows, a.columns, {threads}), a_(a), transposed_(transposed) {
    measure([&] { return sum_squares(); });
  }

  void times(Op take, Input<double> x, View<double> out, AlphaBeta blend) const override {
    const SparseMatrix& matrix = take == Op::plain ? a_ : transposed_;
    in_row_shares(matrix, [&](Range rows) {
      // The sums for a block of Lanczos vectors fit in registers.
      if (x.columns == 4) {
        rows_times(matrix, rows, x, out, blend, std::array<double, 4>());
      } else {
        rows_times(matrix, rows, x, out, blend, std::vector<double>(x.columns));
      }
    });
  }

  [[nodiscard]] Matrix<double> gram() const override {
    if (LinearOperator::cost_of_gram() < cost_of_pairs()) {
      return LinearOperator::gram();
    }
    Matrix<double> result(columns(), columns());
    in_row_shares(transposed_, [&](Range mine) {
      for (size_t column = mine.begin; column < mine.end; ++column) {
        for_entries(transposed_, column, [&](size_t row, double factor) {
          for_entries(a_, row,
                      [&](size_t other, double value) { result[column][other] += factor * value; });
        });
      }
    });
    return result;
  }

  [[nodiscard]] double cost_per_vector() const override {
    return 16 * static_cast<double>(a_.values.size());
  }

  [[nodiscard]] double cost_of_gram() const override {
    return std::min(LinearOperator::cost_of_gram(), cost_of_pairs());
  }

 private:
  template <class Visit>
  void for_entries(const SparseMatrix& matrix, size_t row, const Visit& visit) const {
    const double factor = scale();
    for (size_t entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      visit(matrix.indices[entry], factor * matrix.values[entry]);
    }
  }

  // Threads get equal numbers of entries, since a few rows often hold most.
  template <class Visit>
  void in_row_shares(const SparseMatrix& matrix, const Visit& visit) const {
    parallel_for(matrix.values.size(), workers().threads, [&](Range entries, size_t) {
      const auto row_from = [&](size_t entry) {
        return static_cast<size_t>(std::ranges::lower_bound(matrix.starts, entry) -
                                   matrix.starts.begin());
      };
      const size_t end = entries.end == matrix.values.size() ? matrix.rows : row_from(entries.end);
      visit(Range{row_from(entries.begin), end});
    });
  }

  template <class Sums>
  void rows_times(const SparseMatrix& matrix, Range rows, Input<double> x, View<double> out,
                  AlphaBeta blend, Sums sums) const {
    constexpr size_t ahead = 32;  // Rows of `x` are read at random, and each would stall the loop.
    const double factor = scale();
    const std::span indices = matrix.indices;
    for (size_t row = rows.begin; row < rows.end; ++row) {
      std::ranges::fill(sums, 0.0);
      for (size_t entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
        __builtin_prefetch(x[indices[std::min(entry + ahead, indices.size() - 1)]]);
        const double value = factor * matrix.values[entry];
        const double* terms = x[indices[entry]];
#pragma omp simd
        for (size_t j = 0; j < sums.size(); ++j) {
          sums[j] += value * terms[j];
        }
      }
      std::transform(sums.begin(), sums.end(), out[row], out[row], blend);
    }
  }

  [[nodiscard]] double sum_squares() const {
    std::vector<double> dense(columns());  // Entries with the same index add up first.
    double sum = 0;
    for (size_t row = 0; row < rows(); ++row) {
      for_entries(a_, row, [&](size_t column, double value) { dense[column] += value; });
      for_entries(a_, row, [&](size_t column, double) {
        sum += dense[column] * dense[column];
        dense[column] = 0;
      });
    }
    return sum;
  }

  // Of multiplying each pair of entries in a row, one at a time.
  [[nodiscard]] double cost_of_pairs() const {
    double pairs = 0;
    for (size_t row = 0; row < rows(); ++row) {
      const auto entries = static_cast<double>(a_.starts[row + 1] - a_.starts[row]);
      pairs += entries * entries;
    }
    return 40 * pairs;
  }

  void write_rows(Range range, View<double> out) const override {
    for (size_t row = range.begin; row < range.end; ++row) {
      double* dense = out[row - range.begin];
      std::fill_n(dense, columns(), 0.0);
      for_entries(a_, row, [&](size_t column, double value) { dense[column] += value; });
    }
  }

  const SparseMatrix& a_;
  const SparseMatrix& transposed_;
};

}  // namespace

std::unique_ptr<LinearOperator> sparse_operator(const SparseMatrix& a,
                                                const SparseMatrix& transposed, size_t threads) {
  return std::make_unique<SparseOperator>(a, transposed, threads);
}

}  // namespace mlptrain::linalg
