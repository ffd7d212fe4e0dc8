#pragma once

#include "kernels/simd/product.hpp"

namespace mlptrain::simd {

/// Whether `multiply_bf16` runs on AVX512-BF16. If not, it is emulated, which is only for tests.
bool has_bf16();

/// `multiply` with both operands rounded to bfloat16, and sums in float32. It takes at most 64
/// columns.
void multiply_bf16(const Product& product);

/// Writes each value as a bfloat16, so that `rounded` takes half as many floats. `values` must be a
/// whole number of vectors long.
void round_to_bf16(std::span<const float> values, float* rounded);

}  // namespace mlptrain::simd
