#pragma once

#include "base/buffer.hpp"
#include "kernels/backend.hpp"
#include "kernels/onednn/primitives.hpp"

namespace mlptrain::onednn {

/// A layer among the packed parameters: its weights in the primitives' layout, then its biases.
struct PackedLayer {
  Problem problem;
  Range range;
  size_t biases_at;
};

/// Everything that the oneDNN back end decides before the first step.
struct Layout {
  Workload workload;
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  std::vector<PackedLayer> layers;
  std::string implementations;
};

/// Unless it `trains`, it can only predict.
std::unique_ptr<Pass> make_pass(const Layout& layout, const float* parameters, bool trains);

}  // namespace mlptrain::onednn
