#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/fused/cargo.hpp"

namespace mlptrain::fused {

/// Takes a panel through a layer without multiplying by the zeros of a ReLU, which are more than
/// half of its values. The roles are the other way round from the dense products: activations are
/// broadcast, and vectors run along the weights. The sums keep their order, and so their bits.
class Skipper {
 public:
  Skipper(const Layout& layout, const float* parameters);

  /// Notes the zeros among a layer's inputs. What follows is about the last cargo marked.
  void mark(const Cargo& cargo, size_t layer);

  [[nodiscard]] bool pays_forward(size_t layer) const {
    return layout_.matrices[layer].skips && is_sparse_[layer];
  }
  /// A hidden layer's deltas are zero wherever its outputs are.
  [[nodiscard]] bool pays_backward(size_t layer) const {
    return layer > 0 && layout_.matrices[layer].skips && is_sparse_[layer + 1];
  }

  void forward(const Cargo& cargo, size_t layer);
  /// From this layer's flipped deltas to those of the layer below, in the forms that it needs.
  void backward(const Cargo& cargo, size_t layer);

 private:
  [[nodiscard]] simd::Mask* by_row(size_t layer, size_t first_unit) {
    return &by_row_[layer][first_unit / block_columns * simd::panel_rows];
  }
  [[nodiscard]] const float* weights(const Block& block, size_t line) const {
    return parameters_ + block.at + line * block.stride;
  }
  PrefetchQueue* fetch_after(const Block& block, size_t line);

  const Layout& layout_;
  const float* parameters_;
  double break_even_;
  std::vector<bool> is_sparse_;                  ///< For each layer's inputs, and for the outputs.
  std::vector<std::vector<simd::Mask>> by_row_;  ///< [layer][block of inputs][row]
  Buffer turned_;                                ///< 64 lines of a block, transposed.
  Buffer results_;                               ///< [block][row][column]
  PrefetchQueue queue_;
};

}  // namespace mlptrain::fused
