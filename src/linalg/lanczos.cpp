#include "linalg/lanczos.hpp"

#include <cmath>
#include <limits>
#include "base/random.hpp"
#include "linalg/on_root.hpp"

namespace mlptrain::linalg {
namespace {

constexpr double rounding = std::numeric_limits<double>::epsilon();
constexpr double lanczos_tolerance = 1e-8;  // Of a residual, relative to its own singular value.

struct BasisSizes {
  size_t block;  // Vectors added at each step.
  size_t kept;   // By a restart.
  size_t full;

  BasisSizes(size_t count, size_t block_size)
      : block(block_size),
        kept(round_up(count + count / 4, block) + block),
        full(kept + round_up(std::max<size_t>({kept, 4 * block, 32}), block)) {}

  // New directions must be easy to find.
  [[nodiscard]] bool fits(const Operand& a) const { return 2 * (full + block) <= a.columns(); }

  // Of filling the basis and restarting.
  [[nodiscard]] double cost_of_cycle(const Operand& a) const {
    const auto lengths = static_cast<double>(a.place().all_rows + a.columns());
    const auto size = static_cast<double>(full);
    return static_cast<double>(full - kept) * (2 * a.cost_per_vector() + 12 * lengths * size) +
           40 * size * size * size;
  }
};

// Narrow blocks converge in fewer products, but a dense matrix must be read anew for each.
size_t usual_block(const Operand& a) {
  const auto entries = static_cast<double>(a.place().all_rows * a.columns());
  return a.cost_per_vector() < entries ? 4 : 16;
}

// Orthonormal U and V and a small B, with A V = U B. The triplets of B approach the top ones of A.
class Bidiagonalisation {
 public:
  Bidiagonalisation(const Operand& a, BasisSizes sizes)
      : a_(a),
        sizes_(sizes),
        u_(a.rows(), sizes.full),
        v_(a.columns(), sizes.full + sizes.block),
        b_(sizes.full, sizes.full) {
    append_right(Matrix<double>(a.columns(), sizes.block));
  }

  void fill() {
    const Matrix<double> image(a_.rows(), sizes_.block);
    while (size_ < sizes_.full) {
      const Range next{size_, size_ + sizes_.block};
      a_.times(v_.column_range(next), image);
      copy(append(image, u_, a_.place().first_row, a_.workers()), b_.column_range(next));
      size_ = next.end;
      append_right(a_.transposed_times(u_.column_range(next)));
    }
  }

  // Shrinks the basis to its best triplets. Returns the largest residual among the first `count`,
  // as a multiple of what is allowed.
  double restart(size_t count) {
    const SquareSvd best = top_triplets_on_root(b_, sizes_.kept, a_.workers());
    const Range last{size_ - sizes_.block, size_};
    // Column i of this has the length of A' u - s v for triplet i.
    const Matrix<double> misses =
        product(coupling_.row_range({size_, coupling_.rows}), best.left.row_range(last));
    values_ = best.right.values;
    double excess = 0;
    for (size_t i = 0; i < count; ++i) {
      const double miss = std::sqrt(sum_of_squares(misses.column_range({i, i + 1})));
      excess =
          std::max(excess, miss / (lanczos_tolerance * values_[i] + 16 * rounding * values_[0]));
    }
    a_.workers().ranks.broadcast(excess);

    copy(product(u_, best.left), u_);
    copy(product(v_.column_range({0, size_}), best.right.vectors), v_);
    copy(v_.column_range({size_, v_.columns}), v_.column_range({sizes_.kept, v_.columns}));
    size_ = sizes_.kept;
    b_ = Matrix<double>(b_.rows, b_.columns);
    for (size_t i = 0; i < size_; ++i) {
      b_[i][i] = values_[i];
    }
    return excess;
  }

  [[nodiscard]] Spectrum top(size_t count) const {
    return {{values_.begin(), values_.begin() + count},
            copy_as<double>(v_.column_range({0, count}))};
  }

 private:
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
    const View<double> fresh = basis.column_range(added);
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
      multiply(step, Take::plain, so_far, Take::plain, c, 1, 1);
      is_clean = sum_of_squares(step.row_range({0, size_})) < 0.25;
      workers.ranks.broadcast(is_clean);
    }
    return c;
  }

  // Returns the C with block = [old, out] C.
  static Matrix<double> orthonormalise(View<double> block, Input<double> old, View<double> out,
                                       const Workers& workers) {
    std::vector<Matrix<double>> parts;
    for (size_t thread = 0; thread < workers.threads; ++thread) {
      parts.emplace_back(old.columns + block.columns, block.columns);
    }
    in_shares(block.rows, workers.threads, [&](Range mine, size_t thread) {
      multiply(old.row_range(mine), Take::transposed, block.row_range(mine), Take::plain,
               parts[thread].row_range({0, old.columns}));
    });
    Matrix<double> c = sum_of(std::move(parts));
    workers.ranks.sum(c.values());
    in_shares(block.rows, workers.threads, [&](Range mine, size_t) {
      multiply(old.row_range(mine), Take::plain, c.row_range({0, old.columns}), Take::plain,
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

  const Operand& a_;
  BasisSizes sizes_;
  Matrix<double> u_;
  Matrix<double> v_;  // One block ahead of U.
  Matrix<double> b_;
  Matrix<double> coupling_;  // A' times the last block of U, in terms of V.
  std::vector<double> values_;
  size_t size_ = 0;
  size_t draws_ = 0;
};

std::optional<Spectrum> iterate(const Operand& a, size_t count, BasisSizes sizes, double budget) {
  constexpr double most_cycles = 1000;
  if (!sizes.fits(a)) {
    return std::nullopt;
  }
  Bidiagonalisation basis(a, sizes);
  const double cycles = std::min(most_cycles, budget / sizes.cost_of_cycle(a));
  double before = 0;
  for (int cycle = 1; cycle < cycles + 1; ++cycle) {
    basis.fill();
    const double excess = basis.restart(count);
    if (excess <= 1) {
      return basis.top(count);
    }
    // Convergence speeds up, but hardly to twice the rate of the last cycle. With many cycles left
    // to spend, a pause means little.
    const double left = cycles - cycle;
    if (cycle > 1 && left < 20 && std::log(excess) > 2 * left * std::log(before / excess)) {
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

double usual_cost_of_lanczos(const Operand& a, size_t count) {
  const BasisSizes sizes(count, usual_block(a));
  return sizes.fits(a) ? 4 * sizes.cost_of_cycle(a) : std::numeric_limits<double>::infinity();
}

std::optional<Spectrum> lanczos(const Operand& a, size_t count, double budget) {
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
