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

}  // namespace mlptrain::simd
