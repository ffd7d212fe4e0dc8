#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/fused/sparse_pass.hpp"

namespace mlptrain::fused {

class FusedPass final : public Pass {
 public:
  /// One that only predicts.
  FusedPass(const Layout& layout, const float* parameters);
  FusedPass(const Layout& layout, const float* parameters, Pool pool);

  double propagate(const Batch& batch) override;
  void gradient(GradientSink& sink) override;
  void predict(Rows rows, float* outputs) override;

 private:
  [[nodiscard]] float* training_workspace(size_t worker, size_t index) const;
  [[nodiscard]] PrefetchQueue* prefetch() { return layout_.outgrows_cache ? &queue_ : nullptr; }
  void write_ones(const PanelView& view) const;
  simd::Panel forward(const PanelView& view);
  void forward_dense(const PanelView& view, size_t layer);
  void backward(const PanelView& view);
  void backward_dense(const PanelView& view, size_t layer);
  void transpose(const PanelView& view, size_t layer) const;
  void sum_over_lines(const Matrix& matrix, const float* from, simd::Product& product);
  void sum_over_columns(const Matrix& matrix, const float* from, simd::Product& product);
  void multiply_k_blocks(const simd::Product& whole);
  void multiply_sparse_k_blocks(const simd::Product& whole);
  void collect_k_blocks(const GradientChunk& chunk);

  // For an objective with partials, in partials.cpp.
  struct SecondOrder;
  [[nodiscard]] size_t second_order_floats() const;
  [[nodiscard]] SecondOrder second_order(size_t layer) const;
  simd::Panel forward_with_curvatures(const PanelView& view);
  void backward_with_partials(const PanelView& view, size_t global_rows);
  void sweep_forward(const PanelView& view, const PanelView& channel);
  void sweep_backward(const PanelView& view, const PanelView& channel);
  void cross_activation(const PanelView& view, size_t layer, float* values, bool is_first) const;
  void forward_linear(const PanelView& view, size_t layer, float* out);
  void backward_linear(const PanelView& view, size_t layer, float* out);

  const Layout& layout_;
  const float* parameters_;
  void (*multiply_)(const simd::Product&);
  SparsePass sparse_;
  Buffer own_workspaces_;
  Pool pool_;
  Buffer prediction_workspace_;
  Buffer predicted_rows_;
  Buffer second_order_;
  std::vector<GradientChunk> chunks_;
  std::vector<simd::KBlock> k_blocks_;
  PrefetchQueue queue_;
};

}  // namespace mlptrain::fused
