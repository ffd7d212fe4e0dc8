#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/fused/cargo.hpp"
#include "kernels/fused/skipper.hpp"

namespace mlptrain::fused {

class FusedPass final : public Pass {
 public:
  FusedPass(const Layout& layout, const float* parameters, Pool pool);

  double propagate(const Batch& batch) override;
  void gradient(GradientSink& sink) override;
  void predict(Rows rows, float* outputs) override;

 private:
  [[nodiscard]] float* training_slab(size_t id, size_t index) const;
  [[nodiscard]] PrefetchQueue* ahead() { return layout_.outgrows_cache ? &queue_ : nullptr; }
  void write_ones(const Cargo& cargo) const;
  simd::Panel forward(const Cargo& cargo);
  void forward_densely(const Cargo& cargo, size_t layer);
  void activate(const Cargo& cargo, size_t layer) const;
  void backward(const Cargo& cargo);
  void backward_densely(const Cargo& cargo, size_t layer);
  void flip(const Cargo& cargo, size_t layer) const;
  void sum_over_lines(const Matrix& matrix, const float* from, simd::Product& product);
  void sum_over_columns(const Matrix& matrix, const float* from, simd::Product& product);
  void multiply_by_stretches(const simd::Product& whole);
  void multiply_sparse_stretches(const simd::Product& whole);
  void collect_stretches(const Piece& piece);

  const Layout& layout_;
  const float* parameters_;
  Skipper skipper_;
  Buffer own_slabs_;
  Pool pool_;
  Buffer prediction_slab_;
  Buffer predicted_rows_;
  std::vector<Piece> pieces_;
  std::vector<simd::Stretch> stretches_;
  PrefetchQueue queue_;
};

}  // namespace mlptrain::fused
