#pragma once

#include <span>
#include "kernels/simd/panel.hpp"
#include "nn/activation.hpp"
#include "nn/dropout.hpp"

namespace mlptrain::simd {

/// Replaces each value by its activation, and writes the derivative to `slopes` unless that is
/// null. `values` must be a whole number of vectors long.
void activate(Activation activation, std::span<float> values, float* slopes);

/// Writes the activation's second derivative at each value.
void curvatures(Activation activation, std::span<const float> values, float* out);

/// One hidden layer's activations and their derivatives, both of which dropout scales in place.
struct DropoutOperands {
  Dropout dropout;
  std::span<const std::uint32_t> keys;  ///< One for each row.
  Range units;                          ///< Among those of all hidden layers.
  float* values;
  float* slopes;
};

/// For arrays that are panels of this stride.
void dropout_panel(const DropoutOperands& operands, size_t stride);
/// For arrays that are `[row][unit]`.
void dropout_rows(const DropoutOperands& operands);

}  // namespace mlptrain::simd
