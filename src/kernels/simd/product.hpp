#pragma once

#include <cstdint>
#include <span>

#include "base/prefetch.hpp"
#include "base/range.hpp"

namespace mlptrain::simd {

/// The storage order of a product's broadcast operand, `scalar(line, k)`.
enum class StorageOrder : std::uint8_t {
  row_major,     ///< `scalars[line * stride + k]`
  column_major,  ///< `scalars[k * stride + line]`
};

/// An elementwise operation that is fused into the store of each sum.
enum class Epilogue : std::uint8_t {
  none,
  relu,
  relu_gradient,  ///< Zero wherever `activations`, laid out like `out`, has a zero.
};

/// Bit k is clear where the k-th of some values is known to be zero.
using Mask = std::uint64_t;
inline constexpr size_t mask_bits = 64;

/// A range of the summed index k over which both operands have a constant stride.
struct KBlock {
  const float* scalars;
  size_t stride;
  const float* vectors;
  size_t length;
  const Mask* masks = nullptr;  ///< The non-zero scalars of each line, or null if unknown.
};

/// `out[line - lines.begin][column] = sum over k of scalar(line, k) * vectors[k][column]`.
/// One operand is broadcast straight from memory, so neither is ever repacked. Each sum is taken
/// in the order of k, so its bits do not depend on how the result is cut into tiles.
struct Product {
  // The three one-byte fields share a word. GCC would clear a larger struct with `rep stos`, which
  // is slow to start.
  StorageOrder order;
  Epilogue epilogue = Epilogue::none;
  bool accumulate = false;  ///< Adds to `out`, like BLAS's beta = 1.
  std::span<const KBlock> k_blocks;
  Range lines;
  size_t columns;  ///< A whole number of vectors.
  size_t stride;   ///< Between the rows of `vectors`, `out` and `activations`.
  float* out;
  const float* activations = nullptr;
  /// For operands that outgrow the cache. The product then prefetches the next tile's scalars
  /// where it can, and drains this queue between its multiplications.
  PrefetchQueue* prefetch = nullptr;
};

void multiply(const Product& product);

}  // namespace mlptrain::simd
