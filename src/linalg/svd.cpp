#include <fmt/format.h>
#include <cmath>
#include "linalg/checks.hpp"
#include "linalg/library.hpp"
#include "linalg/linalg.hpp"
#include "linalg/tall_svd.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {
namespace {

template <class T>
void check_request(size_t rows, size_t all_rows, size_t columns, const Triplets<T>& out) {
  const size_t count = out.s.size();
  require_values(all_rows, columns);
  if (count == 0 || count > std::min(all_rows, columns)) {
    throw InputError("the matrix",
                     fmt::format("it is {} x {}, so it cannot give {} singular values", all_rows,
                                 columns, count),
                     fmt::format("Ask for 1 to {}.", std::min(all_rows, columns)));
  }
  if (out.u.data != nullptr) {
    require_shape(out.u, "U", rows, count);
  }
  require_shape(out.vt, "Vt", count, columns);
}

void check_entries(const SparseMatrix& a) {
  if (!a.is_valid()) {
    throw InputError("the matrix", "its row starts or column indices are out of range",
                     "Give it as compressed sparse rows, counted from 0.");
  }
  for (size_t row = 0; row < a.rows; ++row) {
    for (size_t entry = a.starts[row]; entry < a.starts[row + 1]; ++entry) {
      require_finite(a.values[entry], row, a.indices[entry]);
    }
  }
}

double size_of_job(size_t rows, size_t columns) {
  return 4 * static_cast<double>(rows * columns) * static_cast<double>(std::min(rows, columns));
}

// The sign of the largest entry. Of several that tie to rounding, the first counts.
template <class T>
double leading_sign(const T* begin, const T* end) {
  const auto [low, high] = std::minmax_element(begin, end);
  const double tie = (1 - 1e-6) * std::max(-*low, *high);
  return *std::find_if(begin, end, [&](double x) { return std::abs(x) >= tie; }) < 0 ? -1 : 1;
}

template <class T>
void deliver(Input<double> u, const std::vector<double>& values, Input<double> v,
             const Triplets<T>& out, const Workers& workers) {
  const View<T> vt = out.vt;
  copy_transposed(v, vt);
  std::vector<double> signs;
  for (size_t i = 0; i < vt.rows; ++i) {
    signs.push_back(leading_sign(vt[i], vt[i] + vt.columns));
  }
  workers.ranks.broadcast(signs);
  for (size_t i = 0; i < vt.rows; ++i) {
    out.s[i] = static_cast<T>(values[i]);
    if (signs[i] < 0) {
      std::transform(vt[i], vt[i] + vt.columns, vt[i], std::negate());
    }
  }
  parallel_for(out.u.data == nullptr ? 0 : u.rows, workers.threads, [&](Range mine, size_t) {
    for (size_t row = mine.begin; row < mine.end; ++row) {
      std::transform(signs.begin(), signs.end(), u[row], out.u[row],
                     [](double sign, double x) { return static_cast<T>(sign * x); });
    }
  });
  together(workers.ranks, [&] { require_no_overflow<T>({out.s.data(), 1, out.s.size()}); });
}

// For the operand's left vectors: the caller's U if they can go straight there, and else `spare`.
template <class T>
View<double> room_for_left(const LinearOperator& a, bool is_wide, const Triplets<T>& out,
                           Matrix<double>& spare) {
  if constexpr (std::is_same_v<T, double>) {
    if (!is_wide && out.u.data != nullptr) {
      return out.u;
    }
  }
  spare = Matrix<double>(a.rows(), out.s.size());
  return spare;
}

// This rank's share of the rows of the transpose.
template <class T>
Matrix<T> transpose_across(View<const T> a, RowDistribution place, const Communicator& ranks) {
  const Range mine = share(a.columns, {ranks.rank(), ranks.size()});
  Matrix<T> result(mine.size(), place.all_rows);
  for (size_t owner = 0; owner < ranks.size(); ++owner) {
    Range rows{place.first_row, place.first_row + a.rows};
    ranks.broadcast(rows, owner);
    if (owner != ranks.rank()) {
      const Matrix<T> part(rows.size(), mine.size());
      ranks.receive_bytes(std::as_writable_bytes(part.values()), owner);
      copy_transposed(part, result.column_range(rows));
      continue;
    }
    copy_transposed(a.column_range(mine), result.column_range(rows));
    for (size_t to = 0; to < ranks.size(); ++to) {
      if (to != owner) {
        const Matrix<T> part = copy_as<T>(a.column_range(share(a.columns, {to, ranks.size()})));
        ranks.send_bytes(std::as_bytes(part.values()), to);
      }
    }
  }
  return result;
}

}  // namespace

template <class T>
SvdReport svd(Input<T> a, const Triplets<T>& out, const Workers& workers) {
  const Communicator& ranks = workers.ranks;
  const RowDistribution place = distribute_rows(a.rows, ranks);
  require_same_on_all(a.columns, "columns", ranks);
  require_same_on_all(out.s.size(), "singular values", ranks);
  together(ranks, [&] {
    check_request(a.rows, place.all_rows, a.columns, out);
    require_shape(a, "A", a.rows, a.columns);
    require_threads(workers.threads);
  });
  const Workers busy = limit_workers(size_of_job(place.all_rows, a.columns), workers);
  const BlasThreads blas(busy.threads);

  const bool is_wide = place.all_rows < a.columns;
  const Matrix<T> turned = is_wide ? transpose_across(a, place, ranks) : Matrix<T>();
  const auto operand = dense_operator<T>(is_wide ? turned : a, busy);
  if (!std::isfinite(operand->sum_of_squares())) {
    together(ranks, [&] { require_finite(a, place.first_row); });
  }
  Matrix<double> spare;
  const View<double> left = room_for_left(*operand, is_wide, out, spare);
  const auto [right, report] = tall_svd(*operand, left);
  if (is_wide) {
    const Matrix<double> v(a.columns, out.s.size());
    copy(left, v.row_range({operand->place().first_row, v.rows}));
    ranks.sum(v.values());
    const Range mine{place.first_row, place.first_row + a.rows};
    deliver(right.vectors.row_range(mine), right.values, v, out, busy);
  } else {
    deliver(left, right.values, right.vectors, out, busy);
  }
  return report;
}

template <class T>
SvdReport svd(const SparseMatrix& a, const Triplets<T>& out, size_t threads) {
  check_request(a.rows, a.rows, a.columns, out);
  check_entries(a);
  require_threads(threads);
  threads = limit_workers(size_of_job(a.rows, a.columns), {threads}).threads;
  const BlasThreads blas(threads);

  const bool is_wide = a.rows < a.columns;
  const SparseMatrix turned = a.transposed();
  const auto operand =
      is_wide ? sparse_operator(turned, a, threads) : sparse_operator(a, turned, threads);
  Matrix<double> spare;
  const View<double> left = room_for_left(*operand, is_wide, out, spare);
  const auto [right, report] = tall_svd(*operand, left);
  const View<double> other = right.vectors;
  deliver(is_wide ? other : left, right.values, is_wide ? left : other, out, {threads});
  return report;
}

std::string_view name_of(SvdMethod method) {
  return method == SvdMethod::gram ? "gram" : method == SvdMethod::qr ? "qr" : "randomised";
}

template SvdReport svd(Input<float>, const Triplets<float>&, const Workers&);
template SvdReport svd(Input<double>, const Triplets<double>&, const Workers&);
template SvdReport svd(const SparseMatrix&, const Triplets<float>&, size_t);
template SvdReport svd(const SparseMatrix&, const Triplets<double>&, size_t);

}  // namespace mlptrain::linalg
