#include "kernels/simd/product.hpp"

#include <array>
#include <utility>

#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// A tile of sums stays in registers, beside one row of vectors and a broadcast scalar. It needs
// eight sums to keep two multipliers with four cycles of latency busy, and more to hide its loads.
// The limit for narrow tiles is the general registers, one for each line.
inline constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;
inline constexpr size_t most_vectors = has_32_registers ? 4 : 2;

constexpr size_t most_lines(size_t vectors) {
  return vectors == most_vectors ? 6 : vectors == 1 ? 9 : 8;
}

template <size_t Lines, size_t Vectors, Finish How>
HWY_INLINE void store(const Vector (&sums)[Lines][Vectors], const Product& product, size_t at) {
  const size_t stride = product.stride;
  float* const out = product.out;
  const float* const activations = product.activations;
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Lines; ++i, at += stride) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      Vector sum = sums[i][j];
      if constexpr (How == Finish::relu) {
        sum = hn::Max(hn::Zero(tag), sum);
      } else if constexpr (How == Finish::relu_gradient) {
        sum = hn::IfThenElseZero(hn::Load(tag, activations + at + j * width) > hn::Zero(tag), sum);
      }
      hn::Store(sum, tag, out + at + j * width);
    }
  }
}

template <Walk Way, size_t Lines, size_t Vectors>
HWY_NOINLINE void tile(const Product& product, size_t line, size_t column) {
  Vector sums[Lines][Vectors];
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Lines; ++i) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      sums[i][j] = hn::Zero(tag);
    }
  }

  for (const Stretch& stretch : product.stretches) {
    const size_t line_step = Way == Walk::along ? stretch.stride : 1;
    const size_t k_step = Way == Walk::along ? 1 : stretch.stride;
    const float* scalars = stretch.scalars + line * line_step;
    const float* vectors = stretch.vectors + column;
    for (size_t k = stretch.length; k > 0; --k, scalars += k_step, vectors += product.stride) {
      Vector row[Vectors];
      MLPTRAIN_UNROLL
      for (size_t j = 0; j < Vectors; ++j) {
        row[j] = hn::Load(tag, vectors + j * width);
      }
      MLPTRAIN_UNROLL
      for (size_t i = 0; i < Lines; ++i) {
        const Vector scalar = hn::Set(tag, scalars[i * line_step]);
        MLPTRAIN_UNROLL
        for (size_t j = 0; j < Vectors; ++j) {
          sums[i][j] = hn::MulAdd(scalar, row[j], sums[i][j]);
        }
      }
    }
  }

  const size_t at = (line - product.lines.begin) * product.stride + column;
  if (product.finish == Finish::plain) {
    store<Lines, Vectors, Finish::plain>(sums, product, at);
  } else if (product.finish == Finish::relu) {
    store<Lines, Vectors, Finish::relu>(sums, product, at);
  } else {
    store<Lines, Vectors, Finish::relu_gradient>(sums, product, at);
  }
}

using Tile = void (*)(const Product&, size_t, size_t);
using TilesByLines = std::array<Tile, most_lines(1)>;

template <Walk Way, size_t Vectors, size_t... Line>
constexpr TilesByLines tiles_by_lines(std::index_sequence<Line...>) {
  return {tile<Way, Line + 1, Vectors>...};
}

template <Walk Way, size_t... Index>
constexpr std::array<TilesByLines, most_vectors> tiles_by_vectors(std::index_sequence<Index...>) {
  return {tiles_by_lines<Way, Index + 1>(std::make_index_sequence<most_lines(Index + 1)>())...};
}

// [walk][vectors - 1][lines - 1]
inline constexpr std::array tiles{
    tiles_by_vectors<Walk::along>(std::make_index_sequence<most_vectors>()),
    tiles_by_vectors<Walk::across>(std::make_index_sequence<most_vectors>())};

void multiply(const Product& product) {
  const auto& choices = tiles[static_cast<size_t>(product.walk)];
  const size_t vectors = product.columns / width;
  const size_t most = most_lines(std::min(vectors, most_vectors));
  for (size_t line = product.lines.begin; line < product.lines.end;) {
    // The last two tiles share what is left, so that neither is too thin to run at full speed.
    const size_t left = product.lines.end - line;
    const size_t lines = left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
    for (size_t first = 0; first < vectors; first += most_vectors) {
      choices[std::min(vectors - first, most_vectors) - 1][lines - 1](product, line, first * width);
    }
    line += lines;
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(multiply);

void multiply(const Product& product) {
  HWY_DYNAMIC_DISPATCH(multiply)(product);
}

}  // namespace mlptrain::simd
#endif
