#pragma once

#include <span>

namespace mlptrain::simd {

/// One step of an optimizer. For Adam, the bias corrections are folded into two constants:
/// `parameter -= step_size * first / (sqrt(second) + epsilon)`.
struct UpdateStep {
  float first_gain;   ///< 1 - beta1
  float second_gain;  ///< 1 - beta2
  float step_size;
  float epsilon;
  float rate;  ///< Without the corrections.

  /// In place of Adam: `first = momentum * first + gradient`, and `parameter -= rate * first`.
  bool is_sgd = false;
  float momentum = 0;

  float clipping = 1;  ///< First the gradient is multiplied by this,
  float l2 = 0;        ///< and this much of each weight, but no bias, is added to it.
  float decay = 0;     ///< Every parameter also loses this share of itself.
};

/// The same place in each array.
struct UpdateState {
  float* parameters;
  float* first_moments;
  float* second_moments;
  float* is_weight = parameters;  ///< Ones and zeros. It counts only with `l2`.

  [[nodiscard]] UpdateState from(std::size_t at) const {
    return {parameters + at, first_moments + at, second_moments + at, is_weight + at};
  }
};

/// The gradient is a whole number of vectors.
void update(const UpdateStep& step, std::span<const float> gradient, const UpdateState& state);

float sum_of_squares(std::span<const float> values);

/// Sums of squares.
struct Squares {
  float parameters;
  float direction;
};

/// The first half of LAMB: updates the moments, and replaces the gradient by the direction that
/// Adam would take, `first / (sqrt(second) + epsilon)`.
Squares adam_direction(const UpdateStep& step, std::span<float> gradient, const UpdateState& state);

/// The second half: `parameter -= length * direction`.
void descend(float length, std::span<const float> direction, float* parameters);

}  // namespace mlptrain::simd
