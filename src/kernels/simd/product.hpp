#pragma once

#include <cstdint>
#include <span>

#include "base/prefetch.hpp"
#include "base/range.hpp"

namespace mlptrain::simd {

/// How a product finds `scalar(line, k)` in a matrix whose rows are `stride` floats apart.
enum class Walk : std::uint8_t {
  along,   ///< `scalars[line * stride + k]`
  across,  ///< `scalars[k * stride + line]`
};

/// What happens to a sum on its way from a register to memory.
enum class Finish : std::uint8_t {
  plain,
  relu,
  relu_gradient,  ///< Zero wherever `activations`, laid out like `out`, has a zero.
};

/// Bit k is clear where the k-th of some values is known to be zero.
using Mask = std::uint64_t;
inline constexpr size_t mask_bits = 64;

/// A stretch of the summed index k over which both operands are evenly spaced.
struct Stretch {
  const float* scalars;
  size_t stride;
  const float* vectors;
  size_t length;
  const Mask* masks = nullptr;  ///< For the scalars of each line, if any are known.
};

/// `out[line - lines.begin][column] = sum over k of scalar(line, k) * vectors[k][column]`.
/// One operand is broadcast from wherever it lies, so neither is ever repacked. Each sum is taken
/// in the order of k, so its bits do not depend on how the result is cut into tiles.
struct Product {
  // The bytes share one word. GCC would clear a larger struct with `rep stos`, which is slow to
  // start.
  Walk walk;
  Finish finish = Finish::plain;
  bool continues = false;  ///< The sums start from `out`, where earlier stretches left them.
  std::span<const Stretch> stretches;
  Range lines;
  size_t columns;  ///< A whole number of vectors.
  size_t stride;   ///< Between the rows of `vectors`, `out` and `activations`.
  float* out;
  const float* activations = nullptr;
  /// For operands that outgrow the cache. The product then fetches its own scalars a tile early,
  /// where it can, and works through this queue between its multiplications.
  PrefetchQueue* ahead = nullptr;
};

void multiply(const Product& product);

}  // namespace mlptrain::simd
