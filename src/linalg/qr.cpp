#include <atomic>
#include <cmath>
#include <limits>
#include "kernels/simd/narrow.hpp"
#include "linalg/blas.hpp"
#include "linalg/checks.hpp"
#include "linalg/library.hpp"
#include "linalg/linalg.hpp"
#include "linalg/parallel_for.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {

// Few enough to stay in the second-level cache from one product to the next.
constexpr size_t cached_rows = 192;

template <class T>
simd::NarrowRows<T> as_narrow(View<T> a) {
  return {a.data, a.rows, a.columns, a.stride};
}

// How to divide rows by a Cholesky factor R. In an unnamed namespace, GCC would warn of the lambdas
// that capture it.
template <class T>
struct Divisor {
  Matrix<T> triangle;
  bool is_inverse = false;  // Multiplying is faster, and as accurate if R is well conditioned.

  void divide(Input<T> rows, View<T> out) const {
    if (is_inverse && simd::is_narrow(rows.rows, rows.columns, sizeof(T))) {
      simd::narrow_times_triangle(as_narrow(rows), triangle.data, as_narrow(out));
      return;
    }
    copy(rows, out);
    if (is_inverse) {
      trmm_right(out, triangle);
    } else {
      trsm_right(out, triangle);
    }
  }
};

namespace {

// The mean square of 1 / singular value, once the columns of `r` are scaled to length one.
double growth_of(Input<double> r, Input<double> inverse) {
  double sum = 0;
  for (size_t i = 0; i < r.rows; ++i) {
    double column = 0;
    double row = 0;
    for (size_t j = 0; j < r.rows; ++j) {
      column += r[j][i] * r[j][i];
      row += inverse[i][j] * inverse[i][j];
    }
    sum += column * row;
  }
  return sum / static_cast<double>(r.rows);
}

template <class T>
Divisor<T> make_divisor(Input<double> r) {
  const Matrix<double> inverse = copy_as<double>(r);
  invert_triangle(inverse);
  const bool is_mild = growth_of(r, inverse) <= 16;
  return {copy_as<T>(is_mild ? inverse : r), is_mild};
}

// Adds the Gram matrix of a block to `sum`, which is in double so that errors do not build up.
template <class T>
void add_gram(Input<T> block, const Matrix<T>& scratch, View<double> sum) {
  if (simd::is_narrow(block.rows, block.columns, sizeof(T))) {
    simd::narrow_gram(as_narrow(block), scratch.data);
  } else {
    syrk_upper(block, scratch, 0);
  }
  for (size_t i = 0; i < sum.rows; ++i) {
    std::transform(sum[i] + i, sum[i] + sum.columns, scratch[i] + i, sum[i] + i, std::plus());
  }
}

size_t block_height(size_t columns) {
  return std::max(cached_rows, 2 * columns);
}

// The Gram matrix, over all ranks, of the blocks that `make_block` returns.
template <class T, class MakeBlock>
Matrix<double> gram_of(Input<T> a, const Workers& workers, const MakeBlock& make_block) {
  const size_t n = a.columns;
  const size_t threads = std::clamp<size_t>(divide_up(a.rows, block_height(n)), 1, workers.threads);
  std::vector<Matrix<T>> scratch(threads);
  std::ranges::generate(scratch, [&] { return Matrix<T>(n, n); });
  const auto add = [&](Range rows, size_t thread, View<double> sum) {
    add_gram<T>(make_block(rows), scratch[thread], sum);
  };
  return sum_over_blocks(a.rows, block_height(n), {threads, workers.ranks}, n, n, add);
}

// Whether no square has overflowed, and none that matters has underflowed. NaN fails too.
template <class T>
bool is_in_range(Input<double> gram) {
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  constexpr double least = std::numeric_limits<T>::min() / (epsilon * epsilon);
  for (size_t i = 0; i < gram.rows; ++i) {
    if (!std::isfinite(gram[i][i]) || gram[i][i] < least) {
      return false;
    }
  }
  return true;
}

// The 1-norm of gram - I, which bounds its 2-norm.
double distance_from_identity(Input<double> gram) {
  double most = 0;
  for (size_t i = 0; i < gram.rows; ++i) {
    double sum = 0;
    for (size_t j = 0; j < gram.rows; ++j) {
      sum += std::abs(gram[std::min(i, j)][std::max(i, j)] - (i == j ? 1 : 0));
    }
    most = std::max(most, sum);
  }
  return most;
}

// The root decides and factors for all, since ranks need not round alike.
template <class T>
bool factor_on_root(const Matrix<double>& gram, const Communicator& ranks) {
  bool is_factored = ranks.is_root() && is_in_range<T>(gram) && cholesky(gram);
  ranks.broadcast(is_factored);
  broadcast(gram, ranks);
  return is_factored;
}

// Tries `qr` of a tall matrix through the Cholesky factor of its Gram matrix, done twice. Returns
// false on every rank, with `q` overwritten, unless it has checked that the result is accurate.
template <class T>
bool cholesky_qr(Input<T> a, View<T> q, View<T> r, const Workers& workers) {
  const Matrix<double> first =
      gram_of<T>(a, workers, [&](Range rows) { return a.row_range(rows); });
  if (!factor_on_root<T>(first, workers.ranks)) {
    return false;
  }
  const Divisor<T> divisor = make_divisor<T>(first);
  const Matrix<double> second = gram_of<T>(a, workers, [&](Range rows) {
    divisor.divide(a.row_range(rows), q.row_range(rows));
    return q.row_range(rows);
  });

  // A = Q R now holds to rounding, but Q has lost orthogonality as the condition number squared.
  // A second round restores it if Q is still well conditioned, and is needless if none was lost.
  double loss = is_in_range<T>(second) ? distance_from_identity(second) : 1;
  workers.ranks.broadcast(loss);
  if (loss <= 16 * std::numeric_limits<T>::epsilon()) {
    copy(first, r);
    return true;
  }
  if (loss > 0.5 || !factor_on_root<T>(second, workers.ranks)) {
    return false;
  }
  const Divisor<T> correction = make_divisor<T>(second);
  std::vector<Matrix<T>> scratch(workers.threads);
  parallel_blocks(a.rows, block_height(a.columns), workers.threads, [&](Range rows, size_t thread) {
    if (scratch[thread].rows < rows.size()) {
      scratch[thread] = Matrix<T>(rows.size(), a.columns);
    }
    copy(q.row_range(rows), scratch[thread]);
    correction.divide(scratch[thread].row_range({0, rows.size()}), q.row_range(rows));
  });
  trmm_right(second, first);
  broadcast(second, workers.ranks);
  copy(second, r);
  return true;
}

template <class T>
QrMethod factor_one(Input<T> a, View<T> q, View<T> r, RowDistribution place,
                    const Workers& workers) {
  const bool is_tall = place.all_rows >= 2 * a.columns;
  if (is_tall && cholesky_qr(a, q, r, workers)) {
    return QrMethod::cholesky;
  }
  // Cholesky QR refuses NaN and infinity, so the fast path need not look for them.
  together(workers.ranks, [&] { require_finite(a, place.first_row); });
  householder_qr(a, q, r, workers);
  together(workers.ranks, [&] { require_no_overflow<T>(r); });
  return QrMethod::householder;
}

}  // namespace

template <class T>
QrMethod qr(Input<T> a, View<T> q, View<T> r, const Workers& workers) {
  const RowDistribution place = distribute_rows(a.rows, workers.ranks);
  require_same_on_all(a.columns, "columns", workers.ranks);
  together(workers.ranks, [&] {
    const size_t k = std::min(place.all_rows, a.columns);
    require_values(place.all_rows, a.columns);
    require_shape(a, "A", a.rows, a.columns);
    require_shape(q, "Q", a.rows, k);
    require_shape(r, "R", k, a.columns);
    require_threads(workers.threads);
  });
  const Workers busy = limit_workers(
      4 * static_cast<double>(a.rows * a.columns) * static_cast<double>(r.rows), workers);
  const BlasThreads blas(busy.threads);
  return factor_one(a, q, r, place, busy);
}

template <class T>
size_t qr_stack(size_t count, Input<T> a, View<T> q, View<T> r, size_t threads) {
  const size_t m = count == 0 ? 0 : a.rows / count;
  const size_t k = std::min(m, a.columns);
  require_values(m, a.columns);
  require_shape(a, "A", count * m, a.columns);
  require_shape(q, "Q", count * m, k);
  require_shape(r, "R", count * k, a.columns);
  require_threads(threads);

  const BlasThreads blas(1);
  std::atomic<size_t> by_cholesky = 0;
  parallel_for(count, threads, [&](Range mine, size_t) {
    const bool is_in_place = q.data == a.data;
    const Matrix<T> saved(is_in_place ? m : 0, a.columns);
    for (size_t i = mine.begin; i < mine.end; ++i) {
      const Range rows{i * m, (i + 1) * m};
      if (is_in_place) {
        copy(a.row_range(rows), saved);
      }
      const QrMethod method =
          factor_one<T>(is_in_place ? saved : a.row_range(rows), q.row_range(rows),
                        r.row_range({i * k, (i + 1) * k}), {rows.begin, m}, {});
      by_cholesky += method == QrMethod::cholesky ? 1 : 0;
    }
  });
  return by_cholesky;
}

template QrMethod qr(Input<float>, View<float>, View<float>, const Workers&);
template QrMethod qr(Input<double>, View<double>, View<double>, const Workers&);
template size_t qr_stack(size_t, Input<float>, View<float>, View<float>, size_t);
template size_t qr_stack(size_t, Input<double>, View<double>, View<double>, size_t);

}  // namespace mlptrain::linalg
