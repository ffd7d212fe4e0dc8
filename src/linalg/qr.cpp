#include <atomic>
#include "linalg/checks.hpp"
#include "linalg/cholesky_qr.hpp"
#include "linalg/householder.hpp"
#include "linalg/library.hpp"
#include "linalg/linalg.hpp"
#include "linalg/parallel_for.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {
namespace {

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
