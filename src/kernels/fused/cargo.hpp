#pragma once

#include "kernels/fused/layout.hpp"
#include "kernels/simd/panel.hpp"
#include "kernels/simd/product.hpp"

namespace mlptrain::fused {

/// Some rows, and the slab that they are in.
struct Cargo {
  const Slab& slab;
  float* memory;
  size_t rows;
  const std::uint32_t* keys = nullptr;  ///< For dropout.

  [[nodiscard]] simd::Panel inputs(size_t layer) const {
    return {memory + slab.layers[layer].inputs, slab.rows};
  }
  /// The last layer's lie where the loss will leave their deltas.
  [[nodiscard]] simd::Panel outputs(size_t layer) const {
    return layer + 1 < slab.layers.size() ? inputs(layer + 1).from(1) : deltas(layer);
  }
  [[nodiscard]] simd::Panel deltas(size_t layer) const {
    return {memory + slab.layers[layer].deltas, slab.rows};
  }
  [[nodiscard]] float* slopes(size_t layer) const { return memory + slab.layers[layer].slopes; }
  [[nodiscard]] float* flipped(size_t layer, const Block& block) const {
    return memory + slab.layers[layer].flipped + block.columns.begin * slab.rows;
  }
  [[nodiscard]] simd::Mask* masks(size_t layer) const {
    return reinterpret_cast<simd::Mask*>(memory + slab.layers[layer].masks);
  }
};

}  // namespace mlptrain::fused
