#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/fused/layout.hpp"
#include "kernels/simd/panel.hpp"
#include "kernels/simd/product.hpp"

namespace mlptrain::fused {

class FusedPass final : public Pass {
 public:
  FusedPass(const Layout& layout, const float* parameters, Pool pool);

  double propagate(const Batch& batch) override;
  void gradient(GradientSink& sink) override;
  void predict(Rows rows, float* outputs) override;

 private:
  /// Some rows, and the slab that they are in.
  struct Cargo {
    const Slab& slab;
    float* memory;
    size_t rows;
    const std::uint32_t* keys = nullptr;  ///< For dropout.

    [[nodiscard]] simd::Panel inputs(size_t layer) const {
      return {memory + slab.layers[layer].inputs, slab.rows};
    }
    [[nodiscard]] simd::Panel deltas(size_t layer) const {
      return {memory + slab.layers[layer].deltas, slab.rows};
    }
    [[nodiscard]] float* slopes(size_t layer) const { return memory + slab.layers[layer].slopes; }
    [[nodiscard]] float* flipped(size_t layer, const Block& block) const {
      return memory + slab.layers[layer].flipped + block.columns.begin * slab.rows;
    }
  };

  [[nodiscard]] float* training_slab(size_t seat, size_t index) const;
  [[nodiscard]] size_t whole_vectors(size_t rows) const {
    return (rows + layout_.lanes - 1) & ~(layout_.lanes - 1);
  }
  [[nodiscard]] PrefetchQueue* ahead() { return layout_.outgrows_cache ? &queue_ : nullptr; }
  void write_ones(const Cargo& cargo) const;
  simd::Panel forward(const Cargo& cargo);
  void activate(const Cargo& cargo, size_t layer) const;
  void backward(const Cargo& cargo);
  void flip(const Cargo& cargo, size_t layer) const;
  void sum_over_lines(const Matrix& matrix, const float* from, simd::Product product);
  void sum_over_columns(const Matrix& matrix, const float* from, simd::Product product);
  void multiply_by_stretches(const simd::Product& whole);
  void collect_stretches(const Piece& piece);

  const Layout& layout_;
  const float* parameters_;
  Buffer own_slabs_;
  Pool pool_;
  Buffer prediction_slab_;
  Buffer predicted_rows_;
  std::vector<Piece> pieces_;
  std::vector<simd::Stretch> stretches_;
  PrefetchQueue queue_;
};

}  // namespace mlptrain::fused
