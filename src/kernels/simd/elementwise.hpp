#pragma once

#include <span>

/// Products of arrays, value by value. `out` is a whole number of vectors long, and may be an
/// operand.
namespace mlptrain::simd {

/// `out = a * b`
void multiply_each(const float* a, const float* b, std::span<float> out);
/// `out = a * b + c`
void multiply_add_each(const float* a, const float* b, const float* c, std::span<float> out);

}  // namespace mlptrain::simd
