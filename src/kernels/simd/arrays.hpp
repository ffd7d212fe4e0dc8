#pragma once

#include <span>

#include "base/range.hpp"

/// Loops over flat arrays, each a whole number of vectors long.
namespace mlptrain::simd {

/// Zeroes each delta whose ReLU gave zero.
void relu_gradient(const float* activations, std::span<float> deltas);

/// Multiplies each delta by its slope.
void scale(const float* slopes, std::span<float> deltas);

/// `sums` may be either of the other two.
void add(const float* one, const float* other, std::span<float> sums);

/// Adds `count` arrays that lie `stride` floats apart, in order. `sums` may be the first of them.
void add_up(const float* first, size_t stride, size_t count, std::span<float> sums);

/// Moves each value this share of the way to its goal.
void move_towards(const float* goals, float share, std::span<float> values);

bool all_finite(std::span<const float> values);

}  // namespace mlptrain::simd
