#pragma once

#include <cstdint>
#include <span>

#include "base/prefetch.hpp"
#include "base/range.hpp"
#include "nn/activation.hpp"

namespace mlptrain::simd {

/// The storage order of a product's broadcast operand, `scalar(line, k)`.
enum class StorageOrder : std::uint8_t {
  row_major,     ///< `scalars[line * stride + k]`
  column_major,  ///< `scalars[k * stride + line]`
};

/// An elementwise operation on each tile of sums, while that is in registers or the L1 cache.
enum class Epilogue : std::uint8_t {
  none,
  relu,
  relu_gradient,  ///< Zero wherever `slopes` has a zero, so a ReLU's results serve as its slopes.
  activation,     ///< Any activation. It writes `slopes`, unless that is null.
  gradient,       ///< Multiplies by `slopes`.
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
  // The four one-byte fields share a word. GCC would clear a larger struct with `rep stos`, which
  // is slow to start.
  StorageOrder order;
  Epilogue epilogue = Epilogue::none;
  Activation activation = Activation::relu;
  bool accumulate = false;  ///< Adds to `out`, like BLAS's beta = 1.
  std::span<const KBlock> k_blocks;
  Range lines;
  size_t columns;  ///< A whole number of vectors.
  size_t stride;   ///< Between the rows of `vectors`, `out` and `slopes`.
  float* out;
  float* slopes = nullptr;
  /// For operands that outgrow the cache. The product then prefetches the next tile's scalars
  /// where it can, and drains this queue between its multiplications.
  PrefetchQueue* prefetch = nullptr;
};

void multiply(const Product& product);

/// Applies the product's epilogue to the sums that these lines hold in `out`.
void finish_lines(const Product& product, Range lines);

}  // namespace mlptrain::simd
