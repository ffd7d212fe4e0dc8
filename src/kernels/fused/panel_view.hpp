#pragma once

#include "kernels/fused/layout.hpp"
#include "kernels/simd/panel.hpp"
#include "kernels/simd/product.hpp"

namespace mlptrain::fused {

/// A view of one panel's activations and deltas in a worker's scratch buffer.
struct PanelView {
  const WorkspaceLayout& workspace;
  float* memory;
  size_t rows;
  const std::uint32_t* keys = nullptr;  ///< The rows' dropout keys, or null without dropout.

  [[nodiscard]] simd::Panel inputs(size_t layer) const {
    return {memory + workspace.layers[layer].inputs, workspace.rows};
  }
  /// The last layer's outputs share memory with its deltas, because the loss works in place.
  [[nodiscard]] simd::Panel outputs(size_t layer) const {
    return layer + 1 < workspace.layers.size() ? inputs(layer + 1).from(1) : deltas(layer);
  }
  [[nodiscard]] simd::Panel deltas(size_t layer) const {
    return {memory + workspace.layers[layer].deltas, workspace.rows};
  }
  [[nodiscard]] float* slopes(size_t layer) const {
    return memory + workspace.layers[layer].slopes;
  }
  [[nodiscard]] float* transposed(size_t layer, const Block& block) const {
    return memory + workspace.layers[layer].transposed + block.columns.begin * workspace.rows;
  }
  [[nodiscard]] simd::Mask* masks(size_t layer) const {
    return reinterpret_cast<simd::Mask*>(memory + workspace.layers[layer].masks);
  }
};

}  // namespace mlptrain::fused
