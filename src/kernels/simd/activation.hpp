#pragma once

#include <span>
#include "kernels/simd/panel.hpp"
#include "nn/activation.hpp"
#include "nn/dropout.hpp"

namespace mlptrain::simd {

/// Replaces each value by its activation, and writes the derivative to `slopes` unless that is
/// null. There is a whole number of vectors.
void activate(Activation activation, std::span<float> values, float* slopes);

/// One hidden layer's values and slopes for some rows.
struct Thinning {
  Dropout dropout;
  std::span<const std::uint32_t> keys;  ///< One for each row.
  Range units;                          ///< Among those of all hidden layers.
  float* values;
  float* slopes;
};

/// Applies dropout to both, which are panels of this stride.
void thin_panel(const Thinning& thinning, size_t stride);
/// The same, where they are `[row][unit]`.
void thin_rows(const Thinning& thinning);

}  // namespace mlptrain::simd
