#include <fmt/format.h>
#include <algorithm>
#include "api/host.hpp"
#include "linalg/linalg.hpp"
#include "mlptrain/mlptrain.hpp"
#include "parallel/topology.hpp"

namespace mlptrain {
namespace {

// OpenBLAS has one thread count for the whole process, which a call sets and restores.
std::mutex factoring;

size_t threads_or_all(size_t threads) {
  return threads > 0 ? threads : share_host({}, {}).cores;
}

template <class T>
void qr_of(Array<T> a, size_t count, T* q, T* r, size_t threads) {
  const DefaultFloatEnvironment arithmetic;
  const std::lock_guard turn(factoring);
  if (count == 0 || a.rows % count != 0) {
    throw InputError("qr", fmt::format("{} rows are not {} matrices", a.rows, count),
                     "Give the rows of all of them together.");
  }
  const size_t k = std::min(a.rows / count, a.columns);
  const linalg::View<const T> input{a.values, a.rows, a.columns};
  if (count == 1) {
    linalg::qr<T>(input, {q, a.rows, k}, {r, k, a.columns}, {threads_or_all(threads)});
  } else {
    linalg::qr_stack<T>(count, input, {q, a.rows, k}, {r, count * k, a.columns},
                        threads_or_all(threads));
  }
}

template <class T>
void svd_of(Array<T> a, size_t rank, T* u, T* s, T* vt, size_t threads) {
  const DefaultFloatEnvironment arithmetic;
  const std::lock_guard turn(factoring);
  linalg::svd<T>({a.values, a.rows, a.columns},
                 {{u, a.rows, rank}, {s, rank}, {vt, rank, a.columns}}, {threads_or_all(threads)});
}

}  // namespace

void qr(Array<double> a, size_t count, double* q, double* r, size_t threads) {
  qr_of(a, count, q, r, threads);
}

void svd(Array<double> a, size_t rank, double* u, double* s, double* vt, size_t threads) {
  svd_of(a, rank, u, s, vt, threads);
}

void qr(Array<float> a, size_t count, float* q, float* r, size_t threads) {
  qr_of(a, count, q, r, threads);
}

void svd(Array<float> a, size_t rank, float* u, float* s, float* vt, size_t threads) {
  svd_of(a, rank, u, s, vt, threads);
}

}  // namespace mlptrain
