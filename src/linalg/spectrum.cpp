#include "linalg/spectrum.hpp"

#include <atomic>
#include <optional>
#include "linalg/blas.hpp"
#include "linalg/fortran.hpp"
#include "linalg/parallel_for.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {
namespace {

// Factoring a smaller square takes so many short steps that threads only wait for each other.
constexpr size_t least_threaded_order = 400;

struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;
};

// As LAPACK has them: smallest first, and a vector in each row.
struct Eigenpairs {
  std::vector<double> values;
  Matrix<double> rows;
};

Eigenpairs by_divide_and_conquer(Tridiagonal t, size_t count) {
  static const FortranRoutine<double> stedc("stedc");
  const size_t n = t.diagonal.size();
  const Matrix<double> rows(n, n);
  const Matrix<double> work(n + 5, n);
  std::vector<int> indices(5 * n + 3);
  stedc.checked('I', n, t.diagonal.data(), t.beside.data(), rows.data, n, work.data,
                work.values().size(), indices.data(), indices.size());
  return {{t.diagonal.end() - count, t.diagonal.end()},
          copy_as<double>(rows.row_range({n - count, n}))};
}

bool find_vector(const Tridiagonal& t, double value, double* vector) {
  static const FortranRoutine<double> stein("stein");
  const size_t n = t.diagonal.size();
  std::vector<double> work(5 * n);
  std::vector<int> indices(n + 1);
  int status = 0;
  stein(n, t.diagonal.data(), t.beside.data(), 1, value, 1, n, vector, n, work.data(),
        indices.data(), &indices.back(), &status);
  return status == 0;
}

// One round of Cholesky QR. It fails unless the rows were nearly orthonormal, for which one
// suffices.
bool orthonormalise_rows(const Matrix<double>& rows) {
  static const FortranRoutine<double> syrk("syrk");
  static const FortranRoutine<double> trsm("trsm");
  const size_t count = rows.rows;
  const Matrix<double> r(count, count);
  syrk('L', 'T', count, rows.columns, 1.0, rows.data, rows.stride, 0.0, r.data, count);
  if (sum_of_squares(r) > static_cast<double>(count) + 0.01 || !cholesky(r)) {
    return false;
  }
  trsm('R', 'L', 'T', 'N', rows.columns, count, 1.0, r.data, count, rows.data, rows.stride);
  return true;
}

// Finds only the wanted vectors, and on all threads. Each is off by rounding over its distance from
// the next value, so if the values lie apart, one QR makes them orthogonal and does no harm.
std::optional<Eigenpairs> by_inverse_iteration(const Tridiagonal& t, size_t count, size_t threads) {
  static const FortranRoutine<double> sterf("sterf");
  const size_t n = t.diagonal.size();
  Tridiagonal solved = t;
  sterf.checked(n, solved.diagonal.data(), solved.beside.data());
  Eigenpairs top{{solved.diagonal.end() - count, solved.diagonal.end()}, {count, n}};
  const auto are_close = [&](double low, double high) {
    return high - low <= 1e-11 * top.values.back();
  };
  if (std::ranges::adjacent_find(top.values, are_close) != top.values.end()) {
    return std::nullopt;
  }

  std::atomic<size_t> found = 0;
  parallel_for(count, threads, [&](Range mine, size_t) {
    for (size_t i = mine.begin; i < mine.end; ++i) {
      found += find_vector(t, top.values[i], top.rows[i]) ? 1 : 0;
    }
  });
  if (found < count || !orthonormalise_rows(top.rows)) {
    return std::nullopt;
  }
  return top;
}

// Applies the reflectors that dsytrd left in `reduced` to each row. It is dormtr with wider panels,
// and with threads that take their own rows and so never wait.
void transform_back(Input<double> reduced, const std::vector<double>& tau, View<double> rows,
                    size_t threads) {
  static const FortranRoutine<double> larft("larft");
  static const FortranRoutine<double> gemqrt("gemqrt");
  const size_t count = reduced.rows - 1;
  if (count == 0) {
    return;
  }
  const size_t panel = std::min<size_t>(count, 96);
  const Matrix<double> triangles(count, panel);
  const size_t shares = std::min(threads, divide_up(count, panel));
  parallel_for(shares, shares, [&](Range, size_t thread) {
    for (size_t i = thread * panel; i < count; i += shares * panel) {
      larft('F', 'C', count - i, std::min(panel, count - i), reduced[i] + i + 1, reduced.stride,
            &tau[i], triangles[i], panel);
    }
  });
  parallel_for(rows.rows, threads, [&](Range mine, size_t) {
    const Matrix<double> work(mine.size(), panel);
    gemqrt.checked('L', 'N', count, mine.size(), count, panel, reduced.data + 1, reduced.stride,
                   triangles.data, panel, rows[mine.begin] + 1, rows.stride, work.data);
  });
}

// These are the steps of dsyevd, but for the wanted vectors only.
Spectrum local_eigenpairs(View<double> symmetric, size_t count, size_t threads) {
  static const FortranRoutine<double> sytrd("sytrd");
  const size_t n = symmetric.rows;
  threads = n < least_threaded_order ? 1 : threads;
  const BlasThreads blas(threads);
  Tridiagonal t{std::vector<double>(n), std::vector<double>(n)};
  std::vector<double> tau(n);
  FortranRoutine<double>::with_workspace([&](double* work, auto size) {
    sytrd.checked('L', n, symmetric.data, symmetric.stride, t.diagonal.data(), t.beside.data(),
                  tau.data(), work, size);
  });

  std::optional<Eigenpairs> few =
      2 * count <= n ? by_inverse_iteration(t, count, threads) : std::nullopt;
  const Eigenpairs top = few ? std::move(*few) : by_divide_and_conquer(t, count);
  transform_back(symmetric, tau, top.rows, threads);

  Spectrum result{{top.values.rbegin(), top.values.rend()}, transposed(top.rows)};
  for (size_t row = 0; row < n; ++row) {
    std::reverse(result.vectors[row], result.vectors[row + 1]);
  }
  return result;
}

SquareSvd local_triplets(View<double> square, size_t count, size_t threads) {
  static const FortranRoutine<double> gesdd("gesdd");
  const size_t n = square.rows;
  const BlasThreads blas(n < least_threaded_order ? 1 : threads);
  std::vector<double> values(n);
  const Matrix<double> left(n, n);
  const Matrix<double> right(n, n);  // A vector in each row.
  std::vector<int> indices(8 * n);
  FortranRoutine<double>::with_workspace([&](double* work, auto size) {
    gesdd.checked('S', n, n, square.data, square.stride, values.data(), right.data, n, left.data, n,
                  work, size, indices.data());
  });
  values.resize(count);
  return {copy_as<double>(left.column_range({0, count})),
          {values, transposed(right.row_range({0, count}))}};
}

}  // namespace

Spectrum top_eigenpairs(View<double> symmetric, size_t count, const Workers& workers) {
  const Communicator& ranks = workers.ranks;
  Spectrum top{{}, {symmetric.rows, count}};
  on_root(ranks, [&] { top = local_eigenpairs(symmetric, count, workers.threads); });
  ranks.broadcast(top.values);
  broadcast(top.vectors, ranks);
  return top;
}

SquareSvd top_triplets(View<double> square, size_t count, const Workers& workers) {
  const Communicator& ranks = workers.ranks;
  SquareSvd top{{square.rows, count}, {{}, {square.rows, count}}};
  on_root(ranks, [&] { top = local_triplets(square, count, workers.threads); });
  broadcast(top.left, ranks);
  ranks.broadcast(top.right.values);
  broadcast(top.right.vectors, ranks);
  return top;
}

}  // namespace mlptrain::linalg
