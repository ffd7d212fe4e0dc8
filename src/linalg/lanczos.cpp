#include "linalg/lanczos.hpp"

#include <cmath>
#include <limits>
#include "base/random.hpp"

namespace mlptrain::linalg {
namespace {

constexpr double rounding = std::numeric_limits<double>::epsilon();
constexpr double lanczos_tolerance = 1e-8;  // Of a residual, relative to its own singular value.

// So few that OpenBLAS multiplies them where they lie, or packs them within the cache.
constexpr size_t basis_rows = 256;

// A polynomial filter: a matrix with A's singular vectors, and each singular value s replaced by
// cut T(s / cut), where T is the Chebyshev polynomial of an odd degree. Values below the cut stay
// below it, and those above move far apart: there T(s / cut) = cosh(degree acosh(s / cut)).
struct ChebyshevFilter {
  size_t degree = 1;  // How many products with A one of its own takes. With 1, it is A itself.
  double cut = 1;

  // Maps a filtered singular value back to A's.
  [[nodiscard]] double undo(double value) const {
    const double growth = std::max(1.0, value / cut);
    return degree == 1 ? value : cut * std::cosh(std::acosh(growth) / static_cast<double>(degree));
  }

  // Writes its product with `x`, or that of its transpose, to `out`.
  void times(const LinearOperator& a, Op take, Input<double> x, View<double> out) const {
    const Op back = take == Op::plain ? Op::transposed : Op::plain;
    // A sparse product reads rows at random, so they should lie close together.
    const Matrix<double> even = copy_as<double>(x);
    a.times(take, even, out, {});
    for (size_t reached = 1; reached < degree; reached += 2) {
      a.times(back, out, even, {2 / (cut * cut), -1});
      a.times(take, even, out, {2, -1});
    }
  }
};

// The steepest filter of at most this degree that keeps the top values accurate. `estimates` are
// lower bounds on them, largest first, and the first must be close.
ChebyshevFilter steepest_filter(std::span<const double> estimates, size_t most_degree) {
  // Rounding is relative to the first value, and must stay far below the tolerance of the last.
  constexpr double most_growth = 1e5;
  ChebyshevFilter filter;
  for (size_t degree = 3; degree <= most_degree; degree += 2) {
    // The last value gets at least twice the cut. Then a residual that is small for the filtered
    // matrix is about as small for A.
    const auto times = static_cast<double>(degree);
    const double cut = estimates.back() / std::cosh(std::acosh(2.0) / times);
    if (!(std::cosh(times * std::acosh(estimates.front() / cut)) <= most_growth)) {
      break;
    }
    filter = {degree, cut};
  }
  return filter;
}

struct BasisSizes {
  size_t block;  // Vectors added at each step.
  size_t kept;   // By a restart.
  size_t full;

  BasisSizes(size_t count, size_t block_size)
      : block(block_size),
        kept(round_up(count + count / 4, block) + block),
        full(kept + round_up(std::max<size_t>({kept, 4 * block, 32}), block)) {}

  // New directions must be easy to find.
  [[nodiscard]] bool fits(const LinearOperator& a) const {
    return 2 * (full + block) <= a.columns();
  }

  // Of keeping a new pair of vectors orthogonal to the rest.
  [[nodiscard]] double cost_of_upkeep(const LinearOperator& a) const {
    return 12 * static_cast<double>((a.place().all_rows + a.columns()) * full);
  }

  // Of adding a block on each side.
  [[nodiscard]] double cost_of_step(const LinearOperator& a, const ChebyshevFilter& filter) const {
    const double products = 2 * static_cast<double>(filter.degree) * a.cost_per_vector();
    return static_cast<double>(block) * (products + cost_of_upkeep(a));
  }

  [[nodiscard]] double cost_of_restart() const { return 40 * std::pow(full, 3); }

  // Of filling the basis and restarting.
  [[nodiscard]] double cost_of_cycle(const LinearOperator& a, const ChebyshevFilter& filter) const {
    const size_t steps = (full - kept) / block;
    return static_cast<double>(steps) * cost_of_step(a, filter) + cost_of_restart();
  }

  // A filter converges in fewer steps but more products. It pays until they outweigh the upkeep.
  [[nodiscard]] size_t best_degree(const LinearOperator& a) const {
    constexpr double most = 41;  // Beyond it, a small error in the first value would grow too far.
    return static_cast<size_t>(std::min(most, 2 * cost_of_upkeep(a) / a.cost_per_vector()));
  }
};

// Narrow blocks converge in fewer products, but a dense matrix must be read anew for each.
size_t usual_block(const LinearOperator& a) {
  const auto entries = static_cast<double>(a.place().all_rows * a.columns());
  return a.cost_per_vector() < entries ? 4 : 16;
}

// Orthonormal U and V and a small B, with A V = U B. The triplets of B approach the top ones of A.
// Here A is the operand as the filter shows it.
class Bidiagonalisation {
 public:
  Bidiagonalisation(const LinearOperator& a, BasisSizes sizes)
      : a_(a),
        sizes_(sizes),
        u_(a.rows(), sizes.full),
        v_(a.columns(), sizes.full + sizes.block),
        b_(sizes.full, sizes.full),
        left_block_(a.rows(), sizes.block),
        right_block_(a.columns(), sizes.block) {
    append_right(right_block_);
  }

  [[nodiscard]] const ChebyshevFilter& filter() const { return filter_; }

  // Starts again under another filter, from mixtures of the best vectors so far.
  void change_to(const ChebyshevFilter& filter) {
    filter_ = filter;
    size_ = 0;
    b_ = Matrix<double>(b_.rows, b_.columns);
    const Matrix<double> mixtures = random_rows(0, sizes_.kept, sizes_.block, ++draws_);
    append_right(product(v_.column_range({0, sizes_.kept}), mixtures));
  }

  // Extends the basis until it is full or its first `count` triplets have converged, and shrinks it
  // to its best triplets. Returns their largest residual, as a multiple of what is allowed.
  double cycle(size_t count) {
    // Looking takes an SVD of B, which is worth it only if a step costs far more.
    const bool looks_often = sizes_.cost_of_step(a_, filter_) > 10 * sizes_.cost_of_restart();
    while (true) {
      extend();
      if (size_ == sizes_.full || (looks_often && size_ > sizes_.kept)) {
        const Matrix<double> square =
            copy_as<double>(b_.row_range({0, size_}).column_range({0, size_}));
        const SquareSvd best = top_triplets(square, sizes_.kept, a_.workers());
        if (const double excess = excess_of(best, count); excess <= 1 || size_ == sizes_.full) {
          shrink_to(best);
          return excess;
        }
      }
    }
  }

  // Of the operand itself. Until they converge, each is too low.
  [[nodiscard]] std::vector<double> values(size_t count) const {
    std::vector<double> top(count);
    std::transform(values_.begin(), values_.begin() + count, top.begin(),
                   [&](double value) { return filter_.undo(value); });
    return top;
  }

  [[nodiscard]] Matrix<double> right_vectors(size_t count) const {
    return copy_as<double>(v_.column_range({0, count}));
  }

 private:
  void extend() {
    const Range next{size_, size_ + sizes_.block};
    filter_.times(a_, Op::plain, v_.column_range(next), left_block_);
    copy(append(left_block_, u_, a_.place().first_row, a_.workers()), b_.column_range(next));
    size_ = next.end;
    filter_.times(a_, Op::transposed, u_.column_range(next), right_block_);
    append_right(right_block_);
  }

  [[nodiscard]] double excess_of(const SquareSvd& best, size_t count) const {
    const Range last{size_ - sizes_.block, size_};
    // Column i of this has the length of A' u - s v for triplet i.
    const Matrix<double> misses =
        product(coupling_.row_range({size_, coupling_.rows}), best.left.row_range(last));
    const std::vector<double>& values = best.right.values;
    double excess = 0;
    for (size_t i = 0; i < count; ++i) {
      const double miss = std::sqrt(sum_of_squares(misses.column_range({i, i + 1})));
      excess = std::max(excess, miss / (lanczos_tolerance * values[i] + 16 * rounding * values[0]));
    }
    a_.workers().ranks.broadcast(excess);
    return excess;
  }

  void shrink_to(const SquareSvd& best) {
    turn(u_, best.left);
    turn(v_, best.right.vectors);
    copy(v_.column_range({size_, size_ + sizes_.block}),
         v_.column_range({sizes_.kept, v_.columns}));
    size_ = sizes_.kept;
    values_ = best.right.values;
    b_ = Matrix<double>(b_.rows, b_.columns);
    for (size_t i = 0; i < size_; ++i) {
      b_[i][i] = values_[i];
    }
  }

  // Replaces the first vectors of `basis` by these mixtures of them.
  void turn(View<double> basis, Input<double> mixtures) const {
    parallel_blocks(basis.rows, basis_rows, a_.workers().threads, [&](Range rows, size_t) {
      const View<double> some = basis.row_range(rows);
      copy(product(some.column_range({0, mixtures.rows}), mixtures), some);
    });
  }

  // Adds to `basis` the new directions in `block`, which is spoilt. Returns the C with
  // block = basis C.
  Matrix<double> append(const Matrix<double>& block, View<double> basis, size_t first_row,
                        const Workers& workers) {
    // Noise as small as rounding supplies new directions once the matrix has no more.
    const auto entries = static_cast<double>(a_.place().all_rows * a_.columns());
    const double level = rounding * std::sqrt(a_.sum_of_squares() / entries);
    const Matrix<double> noise = random_rows(first_row, block.rows, block.columns, ++draws_);
    for (size_t i = 0; i < block.values().size(); ++i) {
      block.data[i] += level * noise.data[i];
    }

    // Most of the block lies along the last one, so a pass over that alone is followed by passes
    // over the whole basis, until one has had little to remove.
    const Range added{size_, size_ + block.columns};
    const Matrix<double> fresh(block.rows, block.columns);
    Matrix<double> c(added.end, block.columns);
    const Range last{size_ - std::min(size_, block.columns), size_};
    copy(orthonormalise(block, basis.column_range(last), fresh, workers),
         c.row_range({last.begin, c.rows}));
    bool is_clean = false;
    for (int pass = 0; pass < 3 && !is_clean; ++pass) {
      copy(fresh, block);
      const Matrix<double> step =
          orthonormalise(block, basis.column_range({0, size_}), fresh, workers);
      const Matrix<double> so_far = copy_as<double>(c.row_range(added));
      std::fill(c[added.begin], c[added.end], 0.0);
      multiply(step, Op::plain, so_far, Op::plain, c, 1, 1);
      is_clean = sum_of_squares(step.row_range({0, size_})) < 0.25;
      workers.ranks.broadcast(is_clean);
    }
    copy(fresh, basis.column_range(added));
    return c;
  }

  // Returns the C with block = [old, out] C.
  static Matrix<double> orthonormalise(View<double> block, Input<double> old, View<double> out,
                                       const Workers& workers) {
    const auto project = [&](Range mine, size_t, View<double> sum) {
      multiply(old.row_range(mine), Op::transposed, block.row_range(mine), Op::plain,
               sum.row_range({0, old.columns}), 1, 1);
    };
    Matrix<double> c = sum_over_blocks(block.rows, basis_rows, workers, old.columns + block.columns,
                                       block.columns, project);
    parallel_blocks(block.rows, basis_rows, workers.threads, [&](Range mine, size_t) {
      multiply(old.row_range(mine), Op::plain, c.row_range({0, old.columns}), Op::plain,
               block.row_range(mine), -1, 1);
    });
    qr(block, out, c.row_range({old.columns, c.rows}), workers);
    return c;
  }

  // Every rank holds V. They take the root's, because noise magnifies any difference in rounding.
  void append_right(const Matrix<double>& block) {
    const Range added{size_, size_ + sizes_.block};
    coupling_ = append(block, v_, 0, {a_.workers().threads});
    copy(v_.column_range(added), block);
    broadcast(block, a_.workers().ranks);
    copy(block, v_.column_range(added));
  }

  const LinearOperator& a_;
  BasisSizes sizes_;
  ChebyshevFilter filter_;
  Matrix<double> u_;
  Matrix<double> v_;  // One block ahead of U.
  Matrix<double> b_;
  Matrix<double> left_block_;  // Room for the next vectors.
  Matrix<double> right_block_;
  Matrix<double> coupling_;  // A' times the last block of U, in terms of V.
  std::vector<double> values_;
  size_t size_ = 0;
  size_t draws_ = 0;
};

std::optional<Spectrum> iterate(const LinearOperator& a, size_t count, BasisSizes sizes,
                                double budget) {
  constexpr int most_cycles = 1000;
  if (!sizes.fits(a)) {
    return std::nullopt;
  }
  Bidiagonalisation basis(a, sizes);
  double before = 0;  // The excess of the last cycle, if that had the same filter.
  for (int cycle = 1; cycle <= most_cycles && budget > 0; ++cycle) {
    const double excess = basis.cycle(count);
    if (excess <= 1) {
      return Spectrum{basis.values(count), basis.right_vectors(count)};
    }
    const double cost = sizes.cost_of_cycle(a, basis.filter());
    budget -= cost;
    // A new filter wastes some of the work so far, so it must be far steeper, with much left to do.
    const ChebyshevFilter filter = steepest_filter(basis.values(count), sizes.best_degree(a));
    if (excess > 1e4 && filter.degree > 2 * basis.filter().degree) {
      basis.change_to(filter);
      before = 0;
      continue;
    }
    // Convergence speeds up, but hardly to twice the rate of the last cycle. With many cycles left
    // to spend, a pause means little.
    const double left = budget / cost;
    if (before > 0 && left < 20 && std::log(excess) > 2 * left * std::log(before / excess)) {
      break;
    }
    before = excess;
  }
  return std::nullopt;
}

// A block finds no more copies of a repeated value than it has vectors.
bool may_lack_copies(const std::vector<double>& values, size_t block) {
  constexpr double same = 1 - 10 * lanczos_tolerance;
  for (size_t i = 0; i + block < values.size(); ++i) {
    if (values[i + block - 1] > same * values[i] && values.back() < same * values[i]) {
      return true;
    }
  }
  return false;
}

}  // namespace

double usual_cost_of_lanczos(const LinearOperator& a, size_t count) {
  const BasisSizes sizes(count, usual_block(a));
  return sizes.fits(a) ? 4 * sizes.cost_of_cycle(a, {}) : std::numeric_limits<double>::infinity();
}

std::optional<Spectrum> lanczos(const LinearOperator& a, size_t count, double budget) {
  std::optional<Spectrum> top = iterate(a, count, {count, usual_block(a)}, budget);
  if (top && may_lack_copies(top->values, usual_block(a))) {
    return iterate(a, count, {count, count}, budget);
  }
  return top;
}

Matrix<double> random_rows(size_t first_row, size_t rows, size_t columns, size_t draw) {
  const Random random = Random(0, Stream::weights).fork(draw);
  Matrix<double> result(rows, columns);
  for (size_t i = 0; i < rows * columns; ++i) {
    result.data[i] = random.uniform(first_row * columns + i, -1, 1);
  }
  return result;
}

}  // namespace mlptrain::linalg
