#include "linalg/linear_operator.hpp"

#include <cmath>
#include <numeric>

namespace mlptrain::linalg {
namespace {

// Enough for a matrix product to repay packing its other factor.
constexpr size_t block_rows = 1024;

template <class T>
class DenseOperator final : public LinearOperator {
 public:
  DenseOperator(View<const T> a, const Workers& workers)
      : LinearOperator(a.rows, a.columns, workers), a_(a) {
    measure([&] {
      std::vector<double> sums(workers.threads);
      parallel_for(a.rows, workers.threads,
                   [&](Range mine, size_t thread) { sums[thread] = sum_squares(mine); });
      return std::accumulate(sums.begin(), sums.end(), 0.0);
    });
  }

 private:
  [[nodiscard]] double sum_squares(Range rows) const {
    const double factor = scale();
    std::vector<double> sums(a_.columns);  // One for each column lets the loop use vectors.
    for (size_t row = rows.begin; row < rows.end; ++row) {
      for (size_t column = 0; column < a_.columns; ++column) {
        const double value = factor * a_[row][column];
        sums[column] += value * value;
      }
    }
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  void write_rows(Range rows, View<double> out) const override {
    for (size_t row = rows.begin; row < rows.end; ++row) {
      std::transform(a_[row], a_[row] + a_.columns, out[row - rows.begin],
                     [factor = scale()](T value) { return factor * value; });
    }
  }

  View<const double> block(Range rows, Matrix<double>& scratch) const override {
    if constexpr (std::is_same_v<T, double>) {
      if (scale() == 1) {
        return a_.row_range(rows);
      }
    }
    return LinearOperator::block(rows, scratch);
  }

  View<const T> a_;
};

}  // namespace

LinearOperator::LinearOperator(size_t rows, size_t columns, const Workers& workers)
    : rows_(rows),
      columns_(columns),
      workers_(workers),
      place_(distribute_rows(rows, workers.ranks)) {}

void LinearOperator::measure(const std::function<double()>& sum_squares) {
  // Steps of 2^300 bring any finite matrix into range in three, unless it is zero.
  for (int steps = 0;; ++steps) {
    sum_of_squares_ = sum_squares();
    workers_.ranks.sum(std::span(&sum_of_squares_, 1));
    workers_.ranks.broadcast(sum_of_squares_);
    if (steps == 3 || !(sum_of_squares_ < 0x1p-400 || sum_of_squares_ > 0x1p400)) {
      return;
    }
    scale_ *= sum_of_squares_ < 1 ? 0x1p300 : 0x1p-300;
  }
}

View<const double> LinearOperator::block(Range rows, Matrix<double>& scratch) const {
  if (scratch.rows < rows.size()) {
    scratch = Matrix<double>(rows.size(), columns_);
  }
  write_rows(rows, scratch);
  return scratch.row_range({0, rows.size()});
}

void LinearOperator::times(Op take, Input<double> x, View<double> out, AlphaBeta blend) const {
  std::vector<Matrix<double>> scratch(workers_.threads);
  if (take == Op::plain) {
    parallel_blocks(rows_, block_rows, workers_.threads, [&](Range rows, size_t thread) {
      multiply(block(rows, scratch[thread]), take, x, Op::plain, out.row_range(rows), blend.alpha,
               blend.beta);
    });
    return;
  }
  const auto add = [&](Range rows, size_t thread, View<double> sum) {
    multiply(block(rows, scratch[thread]), take, x.row_range(rows), Op::plain, sum, 1, 1);
  };
  const Matrix<double> total =
      sum_over_blocks(rows_, block_rows, workers_, columns_, x.columns, add);
  for (size_t row = 0; row < total.rows; ++row) {
    std::transform(total[row], total[row] + total.columns, out[row], out[row], blend);
  }
}

Matrix<double> LinearOperator::gram() const {
  const size_t n = columns_;
  if (n <= 512) {
    std::vector<Matrix<double>> scratch(workers_.threads);
    const auto add = [&](Range rows, size_t thread, View<double> sum) {
      syrk_upper(block(rows, scratch[thread]), sum, 1);
    };
    return sum_over_blocks(rows_, block_rows, workers_, n, n, add);
  }
  // A sum for each thread would be too large, so each takes a band of the triangle, of equal area.
  const size_t bands = workers_.threads;
  const auto edge = [&](size_t band) {
    const double below = static_cast<double>(bands - band) / static_cast<double>(bands);
    return n - static_cast<size_t>(static_cast<double>(n) * std::sqrt(below));
  };
  Matrix<double> sum(n, n);
  Matrix<double> scratch;
  parallel_blocks(rows_, 2 * block_rows, 1, [&](Range rows, size_t) {
    const Input<double> a = block(rows, scratch);
    parallel_for(bands, bands, [&](Range, size_t thread) {
      const Range band{edge(thread), edge(thread + 1)};
      const Range rest{band.end, n};
      syrk_upper(a.column_range(band), sum.row_range(band).column_range(band), 1);
      multiply(a.column_range(band), Op::transposed, a.column_range(rest), Op::plain,
               sum.row_range(band).column_range(rest), 1, 1);
    });
  });
  workers_.ranks.sum(sum.values());
  return sum;
}

Matrix<double> LinearOperator::triangle() const {
  // The triangle so far is factored again on top of each block, so A is never copied whole.
  Matrix<double> r(0, columns_);
  const size_t most = std::max(4 * columns_, (size_t{1} << 22) / columns_);
  parallel_blocks(rows_, most, 1, [&](Range rows, size_t) {
    const Matrix<double> both(r.rows + rows.size(), columns_);
    copy(r, both);
    write_rows(rows, both.row_range({r.rows, both.rows}));
    r = Matrix<double>(std::min(both.rows, columns_), columns_);
    householder_qr<double>(both, {}, r, {workers_.threads});
  });
  if (workers_.ranks.size() == 1) {
    return r;
  }
  Matrix<double> merged(columns_, columns_);
  householder_qr<double>(r, {}, merged, workers_);
  return merged;
}

double LinearOperator::cost_per_vector() const {
  // A product with few vectors waits for memory, and runs at a third of the speed.
  return 6 * static_cast<double>(place_.all_rows * columns_);
}

double LinearOperator::cost_of_gram() const {
  return static_cast<double>(place_.all_rows * columns_) * static_cast<double>(columns_);
}

template <class T>
std::unique_ptr<LinearOperator> dense_operator(View<const T> a, const Workers& workers) {
  return std::make_unique<DenseOperator<T>>(a, workers);
}

template std::unique_ptr<LinearOperator> dense_operator(View<const float>, const Workers&);
template std::unique_ptr<LinearOperator> dense_operator(View<const double>, const Workers&);

}  // namespace mlptrain::linalg
