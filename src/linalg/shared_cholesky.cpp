#include "linalg/shared_cholesky.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace mlptrain::linalg {
namespace {

constexpr size_t side = simd::line_grain;
constexpr size_t block_size = side * side;
// Of each of two strips, so that both stay in the first-level cache while the tiles go over them.
constexpr size_t cached_blocks = 3;

// target -= the blocks of `left`, transposed, times those of `right`.
void subtract_blocks(const double* left, const double* right, Range blocks, double* target) {
  for (size_t first = blocks.begin; first < blocks.end; first += cached_blocks) {
    const size_t rows = std::min(cached_blocks, blocks.end - first) * side;
    simd::subtract_product({left + first * block_size, 1, side},
                           {right + first * block_size, rows, side}, side, {target, side, side});
  }
}

bool factor_block(double* block) {
  for (size_t k = 0; k < side; ++k) {
    double* const row = block + k * side;
    if (!(row[k] > 0) || !std::isfinite(row[k])) {
      return false;
    }
    const double inverse_root = 1 / std::sqrt(row[k]);
    std::for_each(row + k, row + side, [&](double& value) { value *= inverse_root; });
    for (size_t i = k + 1; i < side; ++i) {
      for (size_t j = i; j < side; ++j) {
        block[i * side + j] -= row[i] * row[j];
      }
    }
  }
  return true;
}

}  // namespace

double SharedCholesky::shared_doubles(size_t size) {
  const auto strips = static_cast<double>(divide_up(size, side));
  return strips * (strips + 1) / 2 * block_size;
}

SharedCholesky::SharedCholesky(Team& team, size_t size)
    : team_(team),
      size_(size),
      strips_(divide_up(size, side)),
      memory_(team, static_cast<size_t>(shared_doubles(size))),
      by_strip_(team, strips_),
      padded_(strips_ * side),
      inverse_strips_(team.threads(), std::vector<double>(strips_ * block_size)) {}

double* SharedCholesky::strip(size_t index) const {
  return memory_.data() + index * (index + 1) / 2 * block_size;
}

// Past the last column, the matrix goes on as the identity.
void SharedCholesky::load_strip(const StripSource& matrix, size_t index, double shift) const {
  const Range columns{index * side, std::min(size_, (index + 1) * side)};
  double* const values = strip(index);
  matrix.fill(columns, values);
  for (size_t row = 0; columns.size() < side && row < (index + 1) * side; ++row) {
    std::fill(values + row * side + columns.size(), values + (row + 1) * side, 0.0);
  }
  for (size_t j = 0; j < side; ++j) {
    values[index * block_size + j * side + j] += j < columns.size() ? shift : 1;
  }
}

// One block of the forward substitution with U', on a strip whose blocks before `first_row` are
// zero.
void SharedCholesky::eliminate(size_t row, size_t first_row, double* target) const {
  subtract_blocks(strip(row), target, {first_row, row}, target + row * block_size);
  simd::solve_transposed_triangle(strip(row) + row * block_size, target + row * block_size);
}

// The diagonal block has been reduced by all the blocks above it, as each was finished.
void SharedCholesky::finish_strip(size_t index) const {
  by_strip_.data()[index] = factor_block(strip(index) + index * block_size) ? 1 : 0;
}

bool SharedCholesky::factor(const StripSource& matrix, double shift) {
  bool is_factored = false;
  team_.run([&](Team::Member& member) {
    const auto own_strips_from = [&](size_t first, const auto& visit) {
      const size_t count = member.id.count;
      for (size_t index = first + (member.id.index + count - first % count) % count;
           index < strips_ && !member.should_stop(); index += count) {
        visit(index);
      }
    };
    own_strips_from(0, [&](size_t index) {
      load_strip(matrix, index, shift);
      if (index == 0) {
        finish_strip(0);
      }
    });
    size_t row = 0;
    for (; row < strips_ && member.meet() && by_strip_.data()[row] > 0; ++row) {
      own_strips_from(row + 1, [&](size_t index) {
        double* const own = strip(index);
        eliminate(row, 0, own);
        subtract_blocks(own, own, {row, row + 1}, own + index * block_size);
        if (index == row + 1) {
          finish_strip(index);
        }
      });
    }
    member.meet();  // Only now may the verdicts be written again.
    if (member.thread == 0) {
      is_factored = row == strips_;
    }
  });
  return is_factored;
}

void SharedCholesky::solve(std::span<double> values) {
  std::fill(std::ranges::copy(values, padded_.begin()).out, padded_.end(), 0.0);
  for (size_t index = 0; index < strips_; ++index) {
    double* const part = &padded_[index * side];
    const double* const triangle = strip(index) + index * block_size;
    simd::subtract_product({padded_.data(), 0, 1}, {strip(index), index * side, side}, side,
                           {part, 1, side});
    for (size_t i = 0; i < side; ++i) {
      part[i] /= triangle[i * side + i];
      for (size_t j = i + 1; j < side; ++j) {
        part[j] -= triangle[i * side + j] * part[i];
      }
    }
  }
  for (size_t index = strips_; index-- > 0;) {
    double* const part = &padded_[index * side];
    const double* const triangle = strip(index) + index * block_size;
    for (size_t i = side; i-- > 0;) {
      const double* const row = triangle + i * side;
      part[i] = (part[i] - std::inner_product(row + i + 1, row + side, part + i + 1, 0.0)) / row[i];
    }
    std::array<double, side> negated{};
    std::transform(part, part + side, negated.begin(), std::negate());
    simd::add_dot_products({negated.data(), 1, side}, {strip(index), index * side, side}, side,
                           {padded_.data(), 1, 0});
  }
  std::copy_n(padded_.begin(), size_, values.begin());
}

// It is the sum of the squares of the inverse of U', which is found strip by strip.
double SharedCholesky::trace_of_inverse() {
  double trace = 0;
  team_.run([&](Team::Member& member) {
    std::vector<double>& inverse = inverse_strips_[member.thread];
    for (size_t index = member.id.index; index < strips_ && !member.should_stop();
         index += member.id.count) {
      const std::span below = std::span(inverse).subspan(index * block_size);
      std::ranges::fill(below, 0);
      for (size_t j = 0; j < std::min(side, size_ - index * side); ++j) {
        below[j * side + j] = 1;
      }
      for (size_t row = index; row < strips_; ++row) {
        eliminate(row, index, inverse.data());
      }
      by_strip_.data()[index] =
          std::transform_reduce(below.begin(), below.end(), below.begin(), 0.0);
    }
    member.meet();
    if (member.thread == 0) {
      trace = std::accumulate(by_strip_.data(), by_strip_.data() + strips_, 0.0);
    }
    member.meet();
  });
  return trace;
}

}  // namespace mlptrain::linalg
