#include <fmt/format.h>
#include <cmath>
#include <limits>
#include "linalg/checks.hpp"
#include "linalg/lanczos.hpp"
#include "linalg/library.hpp"
#include "linalg/linalg.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {
namespace {

// Beyond this, LAPACK's workspace for an n x n matrix outgrows its 32-bit indices.
constexpr size_t most_direct_columns = 23'000;

// The relative error that squaring the matrix leaves in the last of these values.
double error_from_squaring(const std::vector<double>& values) {
  const double span = values.front() / values.back();
  return values.back() > 0 ? span * span * std::numeric_limits<double>::epsilon() : 1;
}

Spectrum from_gram(const LinearOperator& a, size_t count) {
  Spectrum top = top_eigenpairs(a.gram(), count, a.workers());
  for (double& value : top.values) {
    value = std::sqrt(std::max(value, 0.0));
  }
  return top;
}

// Finds the right vectors. A method is tried if its shape suits, and kept if it proves accurate.
std::pair<SvdMethod, Spectrum> find_right(const LinearOperator& a, size_t count) {
  const bool is_direct_possible = a.columns() <= most_direct_columns;
  const double direct_cost = is_direct_possible ? a.cost_of_gram() + 4 * std::pow(a.columns(), 3)
                                                : std::numeric_limits<double>::max();
  if (usual_cost_of_lanczos(a, count) < direct_cost && a.sum_of_squares() > 0) {
    if (std::optional<Spectrum> top = lanczos(a, count, direct_cost)) {
      return {SvdMethod::randomised, std::move(*top)};
    }
  }
  if (!is_direct_possible) {
    throw AgreedError<RunError>(
        "the matrix",
        fmt::format("the randomised method cannot resolve its top {} values, and the others stop "
                    "at {} rows or columns, whichever are fewer",
                    count, most_direct_columns),
        "Ask for fewer values.");
  }
  if (Spectrum top = from_gram(a, count); error_from_squaring(top.values) <= 1e-8) {
    return {SvdMethod::gram, std::move(top)};
  }
  return {SvdMethod::qr, top_triplets(a.triangle(), count, a.workers()).right};
}

// Finds the left vectors, as A V / S. That magnifies the errors in V as squaring does, so for a
// wide span of values it takes the SVD of A V, which also corrects `right`.
void find_left(const LinearOperator& a, Spectrum& right, View<double> left) {
  const size_t count = left.columns;
  a.times(Op::plain, right.vectors, left, {});
  if (error_from_squaring(right.values) <= 1e-11) {
    parallel_for(left.rows, a.workers().threads, [&](Range mine, size_t) {
      for (size_t row = mine.begin; row < mine.end; ++row) {
        std::transform(left[row], left[row] + count, right.values.begin(), left[row],
                       std::divides());
      }
    });
    return;
  }
  const Matrix<double> q(left.rows, count);
  const Matrix<double> r(count, count);
  qr(left, q, r, a.workers());
  const SquareSvd small = top_triplets(r, count, a.workers());
  right = {small.right.values, product(right.vectors, small.right.vectors)};
  multiply(q, Op::plain, small.left, Op::plain, left);
}

// Checks a few random combinations of the triplets, since all would cost as much as finding U.
double estimate_residual(const LinearOperator& a, Input<double> left, const Spectrum& right) {
  const Matrix<double> mix = random_rows(0, right.values.size(), 4, 0);
  const Matrix<double> scaled(mix.rows, mix.columns);
  for (size_t i = 0; i < mix.values().size(); ++i) {
    mix.data[i] = std::copysign(1 / std::sqrt(mix.columns), mix.data[i]);
    scaled.data[i] = mix.data[i] * right.values[i / mix.columns];
  }
  const Matrix<double> forward = product(left, scaled);
  const Matrix<double> backward = product(right.vectors, scaled);
  a.times(Op::plain, product(right.vectors, mix), forward, {1, -1});
  a.times(Op::transposed, product(left, mix), backward, {1, -1});
  double squares = sum_of_squares(forward);
  a.workers().ranks.sum(std::span(&squares, 1));
  return std::sqrt(squares + sum_of_squares(backward)) / right.values.front();
}

// Collective: the top triplets of a finite matrix, with any signs, by the cheapest method that is
// accurate for it. `left` has a column for each, and gets this rank's rows.
std::pair<Spectrum, SvdReport> tall_svd(const LinearOperator& a, View<double> left) {
  const size_t count = left.columns;
  auto [method, right] = find_right(a, count);
  find_left(a, right, left);

  SvdReport report{.method = method, .explained_variance = 1, .residual = 0};
  if (a.sum_of_squares() > 0) {
    const double kept = sum_of_squares({right.values.data(), 1, count});
    report.explained_variance = std::min(1.0, kept / a.sum_of_squares());
    report.residual = estimate_residual(a, left, right);
  }
  for (double& value : right.values) {
    value /= a.scale();
  }
  return {std::move(right), report};
}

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
