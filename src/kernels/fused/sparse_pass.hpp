#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/fused/layout.hpp"

namespace mlptrain::fused {

/// A layer's forward and backward products that skip the zeros of a ReLU, which are more than half
/// of its outputs. Unlike in the dense products, activations are broadcast and vectors run along
/// the weights. The sums keep their order, and so their bits.
class SparsePass {
 public:
  SparsePass(const Layout& layout, const float* parameters);

  /// Builds the masks of a layer's non-zero inputs. The other methods use the last panel's masks.
  void find_nonzeros(const PanelView& view, size_t layer);

  [[nodiscard]] bool is_faster_forward(size_t layer) const {
    return layout_.matrices[layer].skips_zeros && is_sparse_[layer];
  }
  /// A hidden layer's deltas are zero wherever its outputs are.
  [[nodiscard]] bool is_faster_backward(size_t layer) const {
    return layer > 0 && layout_.matrices[layer].skips_zeros && is_sparse_[layer + 1];
  }

  void forward(const PanelView& view, size_t layer);
  /// From this layer's transposed deltas to those of the layer below, in the layouts that it needs.
  void backward(const PanelView& view, size_t layer);

 private:
  [[nodiscard]] simd::Mask* by_row(size_t layer, size_t first_unit) {
    return &by_row_[layer][first_unit / block_columns * simd::panel_rows];
  }
  [[nodiscard]] const float* weights(const Block& block, size_t line) const {
    return parameters_ + block.at + line * block.stride;
  }
  PrefetchQueue* prefetch_from(const Block& block, size_t line);

  const Layout& layout_;
  const float* parameters_;
  double break_even_;
  std::vector<bool> is_sparse_;                  ///< For each layer's inputs, and for the outputs.
  std::vector<std::vector<simd::Mask>> by_row_;  ///< [layer][block of inputs][row]
  Buffer transposed_weights_;                    ///< 64 lines of a block, transposed.
  Buffer results_;                               ///< [block][row][column]
  PrefetchQueue queue_;
};

}  // namespace mlptrain::fused
