#pragma once

#include <span>

namespace mlptrain::simd {

/// One step of Adam, with the bias corrections folded into the last two constants:
/// `parameter -= step_size * first / (sqrt(second) + epsilon)`.
struct AdamStep {
  float first_gain;   ///< 1 - beta1
  float second_gain;  ///< 1 - beta2
  float step_size;
  float epsilon;
  float rate;  ///< Without the corrections.
};

/// The same place in three arrays.
struct AdamState {
  float* parameters;
  float* first_moments;
  float* second_moments;

  [[nodiscard]] AdamState from(std::size_t at) const {
    return {parameters + at, first_moments + at, second_moments + at};
  }
};

/// The gradient is a whole number of vectors.
void adam(const AdamStep& step, std::span<const float> gradient, const AdamState& state);

/// Sums of squares.
struct Squares {
  float parameters;
  float direction;
};

/// The first half of LAMB: updates the moments, and replaces the gradient by the direction that
/// Adam would take, `first / (sqrt(second) + epsilon)`.
Squares adam_direction(const AdamStep& step, std::span<float> gradient, const AdamState& state);

/// The second half: `parameter -= length * direction`.
void descend(float length, std::span<const float> direction, float* parameters);

}  // namespace mlptrain::simd
