#include "kernels/simd/product.hpp"

#include <array>
#include <utility>

#include "kernels/simd/activation.hpp"
#include "kernels/simd/arrays.hpp"
#include "kernels/simd/sve.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/product.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// A tile of sums stays in registers, beside one row of vectors and a broadcast scalar. It needs
// eight sums to keep two multipliers with four cycles of latency busy, and more to hide its loads.
// Narrow tiles are limited by the general-purpose registers, since each line takes one.
inline constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;
// Small networks get a second set of tiles without prefetches, on AVX2 and later and on NEON.
inline constexpr bool has_tiles_without_prefetch = has_32_registers || HWY_TARGET == HWY_AVX2;
inline constexpr size_t most_vectors = has_32_registers ? 4 : 2;

constexpr size_t most_lines(size_t vectors) {
  return vectors == most_vectors ? 6 : vectors == 1 ? 9 : 8;
}

template <bool Accumulate, size_t Lines, size_t Vectors>
HWY_INLINE void start(Vector (&sums)[Lines][Vectors], const float* out, size_t stride) {
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Lines; ++i) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      sums[i][j] = Accumulate ? hn::Load(tag, out + j * width) : hn::Zero(tag);
    }
    if constexpr (Accumulate) {
      hide_from_compiler(out += stride);
    }
  }
}

template <size_t Lines, size_t Vectors, Epilogue Kind>
HWY_INLINE void store(const Vector (&sums)[Lines][Vectors], const Product& product, size_t at) {
  const size_t stride = product.stride;
  float* out = product.out + at;
  const float* slopes =
      Kind == Epilogue::none || Kind == Epilogue::relu ? out : product.slopes + at;
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Lines; ++i, out += stride, slopes += stride) {
    hide_from_compiler(out);
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      Vector sum = sums[i][j];
      if constexpr (Kind == Epilogue::relu) {
        sum = rectified(sum);
      } else if constexpr (Kind == Epilogue::relu_gradient) {
        sum = hn::IfThenElseZero(hn::Zero(tag) < hn::Load(tag, slopes + j * width), sum);
      } else if constexpr (Kind == Epilogue::gradient) {
        sum = sum * hn::Load(tag, slopes + j * width);
      }
      hn::Store(sum, tag, out + j * width);
    }
  }
}

template <size_t Lines, size_t Vectors>
HWY_INLINE void add_outer_product(Vector (&sums)[Lines][Vectors], const float* scalars,
                                  size_t line_step, const float* vectors) {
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

template <StorageOrder Order, bool Prefetches, size_t Lines, size_t Vectors>
HWY_INLINE void tile(const Product& product, size_t line, size_t column) {
  const size_t stride = product.stride;
  const size_t at = (line - product.lines.begin) * stride + column;
  Vector sums[Lines][Vectors];
  if (Prefetches && product.accumulate) {
    start<true>(sums, product.out + at, stride);
  } else {
    start<false>(sums, nullptr, 0);
  }

  for (const KBlock& k_block : product.k_blocks) {
    const size_t line_step = Order == StorageOrder::row_major ? k_block.stride : 1;
    const size_t k_step = Order == StorageOrder::row_major ? 1 : k_block.stride;
    const float* scalars = k_block.scalars + line * line_step;
    const float* vectors = k_block.vectors + column;
    PrefetchQueue::Portion next_tile{scalars + Lines * line_step, Lines};
    auto wanted = Prefetches && product.prefetch != nullptr
                      ? product.prefetch->take(k_block.length, scalars)
                      : next_tile;
    for (size_t k = k_block.length; k > 0; --k, scalars += k_step, vectors += stride) {
      if constexpr (Prefetches) {
        wanted.fetch();
      }
      if constexpr (Prefetches && Order == StorageOrder::row_major) {
        next_tile.fetch();
      }
      add_outer_product(sums, scalars, line_step, vectors);
    }
  }

  if (product.epilogue == Epilogue::none || product.epilogue == Epilogue::activation) {
    store<Lines, Vectors, Epilogue::none>(sums, product, at);
  } else if (product.epilogue == Epilogue::relu) {
    store<Lines, Vectors, Epilogue::relu>(sums, product, at);
  } else if (product.epilogue == Epilogue::relu_gradient) {
    store<Lines, Vectors, Epilogue::relu_gradient>(sums, product, at);
  } else {
    store<Lines, Vectors, Epilogue::gradient>(sums, product, at);
  }
}

// Covers these lines and columns with tiles of one shape.
template <StorageOrder Order, bool Prefetches, size_t Lines, size_t Vectors>
HWY_NOINLINE void run_tiles(const Product& product, Range lines, Range columns) {
  for (size_t line = lines.begin; line < lines.end; line += Lines) {
    for (size_t column = columns.begin; column < columns.end; column += Vectors * width) {
      tile<Order, Prefetches, Lines, Vectors>(product, line, column);
    }
    // A tile leaves no registers for a smooth activation's constants, so that follows its store.
    if (product.epilogue == Epilogue::activation && columns.end == product.columns) {
      finish_lines(product, {line, line + Lines});
    }
  }
}

using TileKernel = void (*)(const Product&, Range, Range);
using TilesByLines = std::array<TileKernel, most_lines(1)>;
using Tiles = std::array<TilesByLines, most_vectors>;  // [vectors - 1][lines - 1]

template <StorageOrder Order, bool Prefetches, size_t Vectors, size_t... Line>
constexpr TilesByLines tiles_by_lines(std::index_sequence<Line...>) {
  return {run_tiles<Order, Prefetches, Line + 1, Vectors>...};
}

template <StorageOrder Order, bool Prefetches, size_t... Index>
constexpr Tiles tiles_by_vectors(std::index_sequence<Index...>) {
  return {tiles_by_lines<Order, Prefetches, Index + 1>(
      std::make_index_sequence<most_lines(Index + 1)>())...};
}

template <StorageOrder Order>
inline constexpr std::array tiles{
    tiles_by_vectors<Order, !has_tiles_without_prefetch>(std::make_index_sequence<most_vectors>()),
    tiles_by_vectors<Order, true>(std::make_index_sequence<most_vectors>())};

void multiply(const Product& product) {
  const auto& by_prefetching = product.order == StorageOrder::row_major
                                   ? tiles<StorageOrder::row_major>
                                   : tiles<StorageOrder::column_major>;
  const Tiles& choices = by_prefetching[product.prefetch != nullptr || product.accumulate ? 1 : 0];
  const size_t vectors = product.columns / width;
  const size_t most = most_lines(std::min(vectors, most_vectors));
  const size_t wide = vectors - vectors % most_vectors;
  for (size_t line = product.lines.begin; line < product.lines.end;) {
    // The last two tiles share what is left, so that neither is too thin to run at full speed.
    const size_t left = product.lines.end - line;
    const size_t height = left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
    size_t end = line + height;
    while (product.lines.end - end >= 2 * most || product.lines.end - end == height) {
      end += height;
    }
    if (wide > 0) {
      choices[most_vectors - 1][height - 1](product, {line, end}, {0, wide * width});
    }
    if (wide < vectors) {
      choices[vectors - wide - 1][height - 1](product, {line, end},
                                              {wide * width, product.columns});
    }
    line = end;
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(multiply);

void multiply(const Product& product) {
#if HWY_ARCH_ARM_A64
  if (sve_lanes() > 4) {
    multiply_with_sve(product);
    return;
  }
#endif
  HWY_DYNAMIC_DISPATCH(multiply)(product);
}

void finish_lines(const Product& product, Range lines) {
  const size_t together = product.columns == product.stride ? lines.size() : 1;
  for (size_t line = lines.begin; line < lines.end; line += together) {
    const size_t at = (line - product.lines.begin) * product.stride;
    const std::span sums(product.out + at, together * product.columns);
    float* slopes = product.slopes != nullptr ? product.slopes + at : nullptr;
    if (product.epilogue == Epilogue::relu) {
      activate(Activation::relu, sums, nullptr);
    } else if (product.epilogue == Epilogue::activation) {
      activate(product.activation, sums, slopes);
    } else if (product.epilogue == Epilogue::relu_gradient) {
      relu_gradient(slopes, sums);
    } else if (product.epilogue == Epilogue::gradient) {
      scale(slopes, sums);
    }
  }
}

}  // namespace mlptrain::simd
#endif
