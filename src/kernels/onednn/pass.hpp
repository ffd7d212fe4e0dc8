#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/onednn/layout.hpp"

namespace mlptrain::onednn {

/// Primitives are planned for one row count. A shorter batch runs with stale rows whose deltas are
/// zero, so they add nothing to the gradient.
class OneDnnPass final : public Pass {
 public:
  OneDnnPass(const Layout& layout, const float* parameters);

  double propagate(const Batch& batch) override;
  void gradient(GradientSink& sink) override;
  void predict(Rows rows, float* outputs) override;

 private:
  /// The forward primitives for one row count, and the values between them.
  struct ForwardPlan {
    size_t rows;
    std::vector<Buffer> values;  // [layer boundary][row][unit]
    std::vector<BoundPrimitive> calls;
  };

  [[nodiscard]] ForwardPlan make_forward_plan(size_t rows) const;
  void share_scratch();
  void warm_up();
  void write_gradient(size_t layer, float* weights);
  void forward(const ForwardPlan& plan, Rows rows, const std::uint32_t* keys = nullptr);
  double loss_gradient(const Batch& batch);

  const Layout& layout_;
  const float* parameters_;
  dnnl::stream stream_;
  ForwardPlan training_;
  ForwardPlan prediction_;
  std::vector<Buffer> deltas_;                 // [layer][row][output]
  std::vector<Buffer> slopes_;                 // like `deltas_`, if the workload keeps any
  std::vector<BoundPrimitive> backward_data_;  // [layer - 1]: layer 0 needs no input gradient
  std::vector<BoundPrimitive> backward_weights_;
  Buffer scratch_;
  Buffer panels_;
  std::vector<const float*> output_rows_;
};

}  // namespace mlptrain::onednn
