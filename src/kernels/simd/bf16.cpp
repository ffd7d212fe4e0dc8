// One instruction multiplies two pairs of bfloat16 in each lane. So the operands are first packed,
// a cache-sized piece at a time, with term k of a sum beside term k + half. In that pairing no
// value changes its lane, whichever way the operand is stored.

#include "kernels/simd/bf16.hpp"

#include <algorithm>

#define HWY_TARGET_INCLUDE "kernels/simd/bf16.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

inline constexpr size_t most_columns = 64;
inline constexpr size_t side = 48;  // A piece has at most this many pairs, and this many lines.

bool has_bf16() {
#if HWY_TARGET == HWY_AVX3
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

HWY_INLINE Vector upper_of(Vector pairs) {
  return hn::BitCast(tag, hn::And(hn::BitCast(bits_tag, pairs), hn::Set(bits_tag, 0xFFFF0000U)));
}

HWY_INLINE Vector lower_of(Vector pairs) {
  return hn::BitCast(tag, hn::ShiftLeft<16>(hn::BitCast(bits_tag, pairs)));
}

// Rounds to the nearest, with ties away from zero.
HWY_INLINE Vector pair_up(Vector lower, Vector upper) {
  const Bits half = hn::Set(bits_tag, 0x8000U);
  return hn::Or(hn::BitCast(tag, hn::ShiftRight<16>(hn::BitCast(bits_tag, lower) + half)),
                upper_of(hn::BitCast(tag, hn::BitCast(bits_tag, upper) + half)));
}

void round_to_bf16(std::span<const float> values, float* rounded) {
  constexpr hn::Rebind<std::uint16_t, Tag> halves_tag;
  auto* halves = reinterpret_cast<std::uint16_t*>(rounded);
  for (size_t i = 0; i < values.size(); i += width) {
    __builtin_prefetch(halves + i + 2048, 1);  // A page ahead, which no CPU looks by itself.
    const Vector lower = pair_up(hn::LoadU(tag, &values[i]), hn::Zero(tag));
    hn::StoreU(hn::DemoteTo(halves_tag, hn::BitCast(hn::RebindToSigned<Tag>(), lower)), halves_tag,
               halves + i);
  }
}

template <bool Native>
HWY_INLINE Vector add_pairs(Vector sum, Vector one, Vector other) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (Native) {  // Highway 1.0 has no target with this instruction.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(one.raw), "v"(other.raw));
    return sum;
  }
#endif
  return hn::MulAdd(lower_of(one), lower_of(other),
                    hn::MulAdd(upper_of(one), upper_of(other), sum));
}

// Packs `from[k * stride + i]`, for `terms` of k and `count` of i, into `to[pair * ToStride + i]`.
template <size_t ToStride>
HWY_INLINE void pack_across(const float* from, size_t stride, size_t terms, size_t count,
                            float* to) {
  const size_t half = divide_up(terms, 2);
  for (size_t k = 0; k < half; ++k, from += stride, to += ToStride) {
    for (size_t i = 0; i < count; i += width) {
      const Vector upper =
          k + half < terms ? hn::LoadU(tag, from + half * stride + i) : hn::Zero(tag);
      hn::Store(pair_up(hn::LoadU(tag, from + i), upper), tag, to + i);
    }
  }
}

// Packs `from[i * stride + k]` into `to[i * side + pair]`.
HWY_INLINE void pack_along(const float* from, size_t stride, size_t terms, size_t count,
                           float* to) {
  const size_t half = divide_up(terms, 2);
  for (size_t k = 0; k < half; k += width) {
    const auto has_partner = hn::FirstN(tag, std::min(width, terms - half - k));
    for (size_t i = 0; i < count; ++i) {
      const float* lower = from + i * stride + k;
      hn::Store(pair_up(hn::LoadU(tag, lower),
                        hn::IfThenElseZero(has_partner, hn::LoadU(tag, lower + half))),
                tag, to + i * side + k);
    }
  }
}

// The packed operands for some lines and terms of a product.
struct Piece {
  alignas(64) float scalars[side * side];
  alignas(64) float vectors[side * most_columns];
  Range lines;
  size_t pairs;
  bool accumulates;
  bool is_last;
};

template <bool Native, StorageOrder Order, size_t Lines, size_t Vectors>
HWY_NOINLINE void tile(const Product& product, const Piece& piece, size_t line, size_t column) {
  constexpr size_t line_step = Order == StorageOrder::row_major ? side : 1;
  constexpr size_t k_step = Order == StorageOrder::row_major ? 1 : side;
  const size_t stride = product.stride;
  float* const out = product.out + (line - product.lines.begin) * stride + column;
  Vector sums[Lines * Vectors];
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Lines * Vectors; ++i) {
    sums[i] = piece.accumulates ? hn::Load(tag, out + i / Vectors * stride + i % Vectors * width)
                                : hn::Zero(tag);
  }
  const float* scalars = piece.scalars + (line - piece.lines.begin) * line_step;
  const float* vectors = piece.vectors + column;
  auto wanted = product.prefetch != nullptr ? product.prefetch->take(2 * piece.pairs, scalars)
                                            : PrefetchQueue::Portion{scalars, 0};
  for (size_t k = piece.pairs; k > 0; --k, scalars += k_step, vectors += most_columns) {
    wanted.fetch();
    wanted.fetch();
    MLPTRAIN_UNROLL
    for (size_t i = 0; i < Lines * Vectors; ++i) {
      sums[i] = add_pairs<Native>(sums[i], hn::Set(tag, scalars[i / Vectors * line_step]),
                                  hn::Load(tag, vectors + i % Vectors * width));
    }
  }
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Lines * Vectors; ++i) {
    hn::Store(sums[i], tag, out + i / Vectors * stride + i % Vectors * width);
  }
}

// Covers the piece from `line` on, with tiles of these heights in turn.
template <bool Native, StorageOrder Order, size_t Lines, size_t... Lower>
HWY_INLINE void run_tiles(const Product& product, const Piece& piece, size_t line) {
  for (; line + Lines <= piece.lines.end; line += Lines) {
    for (size_t column = 0; column < product.columns;) {
      const size_t left = (product.columns - column) / width;
      const size_t vectors = left >= 4 ? 4 : std::min<size_t>(left, 2);
      (vectors == 4   ? tile<Native, Order, Lines, 4>
       : vectors == 2 ? tile<Native, Order, Lines, 2>
                      : tile<Native, Order, Lines, 1>)(product, piece, line, column);
      column += vectors * width;
    }
    if (piece.is_last) {
      finish_lines(product, {line, line + Lines});
    }
  }
  if constexpr (sizeof...(Lower) > 0) {
    run_tiles<Native, Order, Lower...>(product, piece, line);
  }
}

template <StorageOrder Order>
HWY_INLINE void multiply_terms(const Product& product, const KBlock& k_block, Range terms,
                               Piece& piece) {
  piece.pairs = divide_up(terms.size(), 2);
  pack_across<most_columns>(k_block.vectors + terms.begin * product.stride, product.stride,
                            terms.size(), product.columns, piece.vectors);
  for (size_t line = product.lines.begin; line < product.lines.end; line += side) {
    piece.lines = {line, std::min(product.lines.end, line + side)};
    if constexpr (Order == StorageOrder::row_major) {
      pack_along(k_block.scalars + line * k_block.stride + terms.begin, k_block.stride,
                 terms.size(), piece.lines.size(), piece.scalars);
    } else {
      pack_across<side>(k_block.scalars + terms.begin * k_block.stride + line, k_block.stride,
                        terms.size(), piece.lines.size(), piece.scalars);
    }
    if constexpr (HWY_TARGET == HWY_AVX3) {
      if (has_bf16()) {
        run_tiles<true, Order, 6, 4, 1>(product, piece, line);
        continue;
      }
    }
    run_tiles<false, Order, 1>(product, piece, line);
  }
}

void multiply_bf16(const Product& product) {
  Piece piece;
  piece.accumulates = product.accumulate;
  for (const KBlock& k_block : product.k_blocks) {
    // Even an empty k-block makes a piece, since the result must be written.
    const size_t pieces = 1 + k_block.length / (2 * side);
    for (size_t index = 0; index < pieces; ++index) {
      piece.is_last = &k_block == &product.k_blocks.back() && index + 1 == pieces;
      const Range terms = share(k_block.length, {index, pieces});
      if (product.order == StorageOrder::row_major) {
        multiply_terms<StorageOrder::row_major>(product, k_block, terms, piece);
      } else {
        multiply_terms<StorageOrder::column_major>(product, k_block, terms, piece);
      }
      piece.accumulates = true;
    }
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(has_bf16);
HWY_EXPORT(round_to_bf16);
HWY_EXPORT(multiply_bf16);

bool has_bf16() {
  return HWY_DYNAMIC_DISPATCH(has_bf16)();
}

void multiply_bf16(const Product& product) {
  HWY_DYNAMIC_DISPATCH(multiply_bf16)(product);
}

void round_to_bf16(std::span<const float> values, float* rounded) {
  HWY_DYNAMIC_DISPATCH(round_to_bf16)(values, rounded);
}

}  // namespace mlptrain::simd
#endif
