#include "kernels/simd/sve.hpp"

#if !defined(__aarch64__)

size_t mlptrain::simd::sve_lanes() {
  return 0;
}

#else

#include <sys/prctl.h>

#include <utility>

namespace mlptrain::simd {

size_t sve_lanes() {
  static const int setting = prctl(PR_SVE_GET_VL);
  return setting < 0 ? 0 : (setting & PR_SVE_VL_LEN_MASK) / sizeof(float);
}

}  // namespace mlptrain::simd

// Only what follows may use SVE. The inline functions of the headers above are shared with code
// that runs without it.
#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("sve"))), apply_to = function)
#else
#pragma GCC target("+sve")
#endif

#include <arm_sve.h>

namespace mlptrain::simd {
namespace {

constexpr size_t tile_lines = 8;

template <size_t>
using Sum = svfloat32_t;

// A tile is two vectors wide. A vector without a fixed size cannot be in an array, so the sums are
// a pack of parameters: number `I` belongs to line `I / 2`.
template <size_t... I>
[[gnu::always_inline]] inline void add_up_tile(const Product& product, size_t line, size_t column,
                                               std::index_sequence<I...>, Sum<I>... sums) {
  const size_t lanes = svcntw();
  const size_t stride = product.stride;
  const svbool_t left = svwhilelt_b32(column, product.columns);
  const svbool_t right = svwhilelt_b32(column + lanes, product.columns);
  float* out = product.out + (line - product.lines.begin) * stride + column;
  if (product.accumulate) {
    ((sums = svld1(I % 2 == 0 ? left : right, out + I / 2 * stride + I % 2 * lanes)), ...);
  }
  for (const KBlock& k_block : product.k_blocks) {
    const bool is_row_major = product.order == StorageOrder::row_major;
    const size_t line_step = is_row_major ? k_block.stride : 1;
    const size_t k_step = is_row_major ? 1 : k_block.stride;
    const float* scalars = k_block.scalars + line * line_step;
    const float* vectors = k_block.vectors + column;
    for (size_t k = k_block.length; k > 0; --k, scalars += k_step, vectors += stride) {
      const svfloat32_t first = svld1(left, vectors);
      const svfloat32_t second = svld1(right, vectors + lanes);
      ((sums =
            svmla_x(svptrue_b32(), sums, I % 2 == 0 ? first : second, scalars[I / 2 * line_step])),
       ...);
    }
  }
  (svst1(I % 2 == 0 ? left : right, out + I / 2 * stride + I % 2 * lanes, sums), ...);
}

template <size_t... I>
void run_tiles(const Product& product, size_t line, std::index_sequence<I...> sums) {
  for (size_t column = 0; column < product.columns; column += 2 * svcntw()) {
    add_up_tile(product, line, column, sums, Sum<I>(svdup_f32(0))...);
  }
  finish_lines(product, {line, line + sizeof...(I) / 2});
}

template <size_t Lines>
void run_lines_from(const Product& product, size_t line) {
  for (; line + Lines <= product.lines.end; line += Lines) {
    run_tiles(product, line, std::make_index_sequence<2 * Lines>());
  }
  if constexpr (Lines > 1) {
    run_lines_from<Lines / 2>(product, line);
  }
}

}  // namespace

void multiply_with_sve(const Product& product) {
  run_lines_from<tile_lines>(product, product.lines.begin);
}

}  // namespace mlptrain::simd

#if defined(__clang__)
#pragma clang attribute pop
#endif

#endif
