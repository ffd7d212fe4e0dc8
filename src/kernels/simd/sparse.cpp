#include "kernels/simd/sparse.hpp"

#include <array>
#include <bit>
#include <utility>

#define HWY_TARGET_INCLUDE "kernels/simd/sparse.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

size_t find_nonzeros(Panel panel, size_t units, size_t rows, Mask* by_unit, Mask* by_row) {
  constexpr hn::RebindToUnsigned<Tag> words;
  constexpr size_t word_bits = 32;
  HWY_ALIGN std::uint32_t halves[2][panel_rows];
  for (size_t row = 0; row < rows; row += width) {
    for (size_t half = 0; half < 2; ++half) {
      auto bits = hn::Zero(words);
      const size_t first = half * word_bits;
      // From the last unit down, so that the bits can be shifted in.
      MLPTRAIN_UNROLL
      for (size_t unit = std::min(units, first + word_bits); unit > first; --unit) {
        // With this comparison a NaN is non-zero, and so reaches the loss.
        const auto is_nonzero =
            hn::Not(hn::Load(tag, panel.from(unit - 1).data + row) == hn::Zero(tag));
        hn::StoreMaskBits(tag, is_nonzero,
                          reinterpret_cast<std::uint8_t*>(&by_unit[unit - 1]) + row / 8);
        bits = bits + bits - hn::VecFromMask(words, hn::RebindMask(words, is_nonzero));
      }
      hn::Store(bits, words, &halves[half][row]);
    }
  }
  size_t count = 0;
  for (size_t row = 0; row < rows; ++row) {
    by_row[row] = halves[0][row] | Mask{halves[1][row]} << word_bits;
    count += std::popcount(by_row[row]);
  }
  return count;
}

void apply_masks(std::span<const Mask> by_row, float* values, size_t stride) {
  for (const Mask& mask : by_row) {
    for (size_t unit = 0; unit < stride; unit += width, values += width) {
      const auto is_nonzero =
          hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&mask) + unit / 8);
      hn::Store(hn::IfThenElseZero(is_nonzero, hn::Load(tag, values)), tag, values);
    }
  }
}

// Each non-zero costs five loads for four FMAs (nine for eight on AVX2), and four cycles at least.
// That is little more than in a dense tile, except on CPUs with two 512-bit FMA units.
double break_even_density() {
#if HWY_TARGET == HWY_AVX3
  return __builtin_cpu_is("amdfam19h") ? 0.68 : 0.4;
#else
  return 0.68;
#endif
}

HWY_INLINE Mask mask_of(const KBlock& k_block, size_t line) {
  const Mask all = k_block.length < mask_bits ? (Mask{1} << k_block.length) - 1 : ~Mask{0};
  return k_block.masks != nullptr ? k_block.masks[line] & all : all;
}

template <StorageOrder Order, size_t Vectors>
HWY_INLINE void add_k_block(Vector (&sums)[Vectors], const KBlock& k_block, size_t line) {
  const float* scalars =
      k_block.scalars + (Order == StorageOrder::row_major ? line * k_block.stride : line);
  const size_t k_step = Order == StorageOrder::row_major ? 1 : k_block.stride;
  for (Mask mask = mask_of(k_block, line); mask != 0; mask &= mask - 1) {
    const auto k = static_cast<size_t>(static_cast<unsigned>(std::countr_zero(mask)));
    const Vector scalar = hn::Set(tag, scalars[k * k_step]);
    const float* vectors = k_block.vectors + k * Vectors * width;
    hide_from_compiler(vectors);
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      sums[j] = hn::MulAdd(scalar, hn::Load(tag, vectors + j * width), sums[j]);
    }
  }
}

template <StorageOrder Order, size_t Vectors>
HWY_NOINLINE void multiply_lines(const Product& product) {
  // Enough for the product to prefetch one and a half times what it reads itself.
  const size_t prefetches_per_line =
      divide_up(6 * mask_bits, std::max<size_t>(1, product.lines.size()));
  const std::span k_blocks = product.k_blocks;
  const bool accumulate = product.accumulate;
  const bool rectifies = product.epilogue == Epilogue::relu;
  PrefetchQueue* const prefetch = product.prefetch;
  float* out = product.out;
  for (size_t line = product.lines.begin; line < product.lines.end;
       ++line, out += Vectors * width) {
    if (prefetch != nullptr) {
      PrefetchQueue::Portion wanted = prefetch->take(prefetches_per_line, out);
      for (size_t i = 0; i < prefetches_per_line && wanted.step > 0; ++i) {
        wanted.fetch();
      }
    }
    Vector sums[Vectors];
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      sums[j] = accumulate ? hn::Load(tag, out + j * width) : hn::Zero(tag);
    }
    for (const KBlock& k_block : k_blocks) {
      add_k_block<Order>(sums, k_block, line);
    }
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      hn::Store(rectifies ? rectified(sums[j]) : sums[j], tag, out + j * width);
    }
  }
}

// Estimates the density from every fourth line.
bool is_sparse(const Product& product) {
  size_t nonzeros = 0;
  size_t all = 0;
  for (const KBlock& k_block : product.k_blocks) {
    for (size_t line = product.lines.begin; line < product.lines.end; line += 4) {
      nonzeros += std::popcount(mask_of(k_block, line));
      all += k_block.length;
    }
  }
  // Fewer columns save a dense product time, but not a sparse one, which latency limits.
  return static_cast<double>(nonzeros * mask_bits) <
         break_even_density() * static_cast<double>(all * product.columns);
}

template <StorageOrder Order, size_t... Index>
constexpr auto lines_by_vectors(std::index_sequence<Index...>) {
  return std::array{multiply_lines<Order, Index + 1>...};
}

void multiply_sparse(const Product& product) {
  constexpr auto sizes =
      std::make_index_sequence<mask_bits / std::max(width, least_sparse_lanes)>();
  static constexpr auto row_major = lines_by_vectors<StorageOrder::row_major>(sizes);
  static constexpr auto column_major = lines_by_vectors<StorageOrder::column_major>(sizes);
  if (width >= least_sparse_lanes && is_sparse(product)) {
    (product.order == StorageOrder::row_major ? row_major
                                              : column_major)[product.columns / width - 1](product);
  } else {
    simd::multiply(product);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(find_nonzeros);
HWY_EXPORT(apply_masks);
HWY_EXPORT(break_even_density);
HWY_EXPORT(multiply_sparse);

size_t find_nonzeros(Panel panel, size_t units, size_t rows, Mask* by_unit, Mask* by_row) {
  return HWY_DYNAMIC_DISPATCH(find_nonzeros)(panel, units, rows, by_unit, by_row);
}

void apply_masks(std::span<const Mask> by_row, float* values, size_t stride) {
  HWY_DYNAMIC_DISPATCH(apply_masks)(by_row, values, stride);
}

double break_even_density() {
  return HWY_DYNAMIC_DISPATCH(break_even_density)();
}

void multiply_sparse(const Product& product) {
  HWY_DYNAMIC_DISPATCH(multiply_sparse)(product);
}

}  // namespace mlptrain::simd
#endif
