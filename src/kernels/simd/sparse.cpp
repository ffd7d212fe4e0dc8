#include "kernels/simd/sparse.hpp"

#include <array>
#include <bit>
#include <utility>

#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/sparse.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

size_t mark(Panel panel, size_t units, size_t rows, Mask* by_unit, Mask* by_row) {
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
        // Asked this way round, a NaN counts, and so reaches the loss.
        const auto counts =
            hn::Not(hn::Load(tag, panel.from(unit - 1).data + row) == hn::Zero(tag));
        hn::StoreMaskBits(tag, counts,
                          reinterpret_cast<std::uint8_t*>(&by_unit[unit - 1]) + row / 8);
        bits = bits + bits - hn::VecFromMask(words, hn::RebindMask(words, counts));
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

void keep_marked(std::span<const Mask> by_row, float* values, size_t stride) {
  for (const Mask& mask : by_row) {
    for (size_t unit = 0; unit < stride; unit += width, values += width) {
      const auto counts =
          hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&mask) + unit / 8);
      hn::Store(hn::IfThenElseZero(counts, hn::Load(tag, values)), tag, values);
    }
  }
}

// A line of sums takes five loads for four multiplications, or nine for eight, and four cycles at
// least. That is little more than a dense tile takes, unless two 512-bit multipliers wait for it.
double break_even_density() {
#if HWY_TARGET == HWY_AVX3
  return __builtin_cpu_is("amdfam19h") ? 0.68 : 0.4;
#else
  return 0.68;
#endif
}

HWY_INLINE Mask mask_of(const Stretch& stretch, size_t line) {
  const Mask all = stretch.length < mask_bits ? (Mask{1} << stretch.length) - 1 : ~Mask{0};
  return stretch.masks != nullptr ? stretch.masks[line] & all : all;
}

template <Walk Way, size_t Vectors>
HWY_INLINE void add_stretch(Vector (&sums)[Vectors], const Stretch& stretch, size_t line) {
  const float* scalars = stretch.scalars + (Way == Walk::along ? line * stretch.stride : line);
  const size_t k_step = Way == Walk::along ? 1 : stretch.stride;
  for (Mask mask = mask_of(stretch, line); mask != 0; mask &= mask - 1) {
    const auto k = static_cast<size_t>(static_cast<unsigned>(std::countr_zero(mask)));
    const Vector scalar = hn::Set(tag, scalars[k * k_step]);
    const float* vectors = stretch.vectors + k * Vectors * width;
    conceal(vectors);
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      sums[j] = hn::MulAdd(scalar, hn::Load(tag, vectors + j * width), sums[j]);
    }
  }
}

template <Walk Way, size_t Vectors>
HWY_NOINLINE void multiply_lines(const Product& product) {
  // Enough for the product to fetch one and a half times what it reads itself.
  const size_t fetches_per_line =
      divide_up(6 * mask_bits, std::max<size_t>(1, product.lines.size()));
  const std::span stretches = product.stretches;
  const bool continues = product.continues;
  const bool rectifies = product.finish == Finish::relu;
  PrefetchQueue* const ahead = product.ahead;
  float* out = product.out;
  for (size_t line = product.lines.begin; line < product.lines.end;
       ++line, out += Vectors * width) {
    if (ahead != nullptr) {
      PrefetchQueue::Portion wanted = ahead->take(fetches_per_line, out);
      for (size_t i = 0; i < fetches_per_line && wanted.step > 0; ++i) {
        wanted.fetch();
      }
    }
    Vector sums[Vectors];
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      sums[j] = continues ? hn::Load(tag, out + j * width) : hn::Zero(tag);
    }
    for (const Stretch& stretch : stretches) {
      add_stretch<Way>(sums, stretch, line);
    }
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Vectors; ++j) {
      hn::Store(rectifies ? hn::Max(hn::Zero(tag), sums[j]) : sums[j], tag, out + j * width);
    }
  }
}

// Every fourth line tells enough.
bool is_sparse(const Product& product) {
  size_t counting = 0;
  size_t all = 0;
  for (const Stretch& stretch : product.stretches) {
    for (size_t line = product.lines.begin; line < product.lines.end; line += 4) {
      counting += std::popcount(mask_of(stretch, line));
      all += stretch.length;
    }
  }
  // Fewer columns save a dense product time, but leave a sparse one waiting for its sums.
  return static_cast<double>(counting * mask_bits) <
         break_even_density() * static_cast<double>(all * product.columns);
}

template <Walk Way, size_t... Index>
constexpr auto lines_by_vectors(std::index_sequence<Index...>) {
  return std::array{multiply_lines<Way, Index + 1>...};
}

void multiply_sparse(const Product& product) {
  constexpr auto sizes =
      std::make_index_sequence<mask_bits / std::max(width, least_sparse_lanes)>();
  static constexpr auto along = lines_by_vectors<Walk::along>(sizes);
  static constexpr auto across = lines_by_vectors<Walk::across>(sizes);
  if (width >= least_sparse_lanes && is_sparse(product)) {
    (product.walk == Walk::along ? along : across)[product.columns / width - 1](product);
  } else {
    simd::multiply(product);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(mark);
HWY_EXPORT(keep_marked);
HWY_EXPORT(break_even_density);
HWY_EXPORT(multiply_sparse);

size_t mark(Panel panel, size_t units, size_t rows, Mask* by_unit, Mask* by_row) {
  return HWY_DYNAMIC_DISPATCH(mark)(panel, units, rows, by_unit, by_row);
}

void keep_marked(std::span<const Mask> by_row, float* values, size_t stride) {
  HWY_DYNAMIC_DISPATCH(keep_marked)(by_row, values, stride);
}

double break_even_density() {
  return HWY_DYNAMIC_DISPATCH(break_even_density)();
}

void multiply_sparse(const Product& product) {
  HWY_DYNAMIC_DISPATCH(multiply_sparse)(product);
}

}  // namespace mlptrain::simd
#endif
