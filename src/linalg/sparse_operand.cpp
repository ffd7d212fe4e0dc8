#include "linalg/operand.hpp"

namespace mlptrain::linalg {
namespace {

class SparseOperand final : public Operand {
 public:
  SparseOperand(const SparseMatrix& a, const SparseMatrix& transposed, size_t threads)
      : Operand(a.rows, a.columns, {threads}), a_(a), transposed_(transposed) {
    measure([&] { return sum_squares(); });
  }

  void times(Input<double> x, View<double> out) const override { apply(a_, x, out); }

  [[nodiscard]] Matrix<double> transposed_times(Input<double> y) const override {
    Matrix<double> result(columns(), y.columns);
    apply(transposed_, y, result);
    return result;
  }

  [[nodiscard]] Matrix<double> gram() const override {
    if (Operand::cost_of_gram() < cost_of_pairs()) {
      return Operand::gram();
    }
    Matrix<double> result(columns(), columns());
    for_rows(transposed_, [&](size_t column) {
      for_entries(transposed_, column, [&](size_t row, double factor) {
        for_entries(a_, row,
                    [&](size_t other, double value) { result[column][other] += factor * value; });
      });
    });
    return result;
  }

  [[nodiscard]] double cost_per_vector() const override {
    return 16 * static_cast<double>(a_.values.size());
  }

  [[nodiscard]] double cost_of_gram() const override {
    return std::min(Operand::cost_of_gram(), cost_of_pairs());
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
  void for_rows(const SparseMatrix& matrix, const Visit& visit) const {
    in_shares(matrix.values.size(), workers().threads, [&](Range entries, size_t) {
      const auto row_from = [&](size_t entry) {
        return static_cast<size_t>(std::ranges::lower_bound(matrix.starts, entry) -
                                   matrix.starts.begin());
      };
      const size_t end = entries.end == matrix.values.size() ? matrix.rows : row_from(entries.end);
      for (size_t row = row_from(entries.begin); row < end; ++row) {
        visit(row);
      }
    });
  }

  void apply(const SparseMatrix& matrix, Input<double> x, View<double> out) const {
    for_rows(matrix, [&](size_t row) {
      double* sums = out[row];
      std::fill_n(sums, x.columns, 0.0);
      for_entries(matrix, row, [&](size_t column, double value) {
        const double* terms = x[column];
        for (size_t j = 0; j < x.columns; ++j) {
          sums[j] += value * terms[j];
        }
      });
    });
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

std::unique_ptr<Operand> sparse_operand(const SparseMatrix& a, const SparseMatrix& transposed,
                                        size_t threads) {
  return std::make_unique<SparseOperand>(a, transposed, threads);
}

}  // namespace mlptrain::linalg
