#pragma once

#include <vector>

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
  explicit Layout(Workload planned);

  Workload workload;
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  std::vector<PackedLayer> layers;
  std::string implementations;
};

}  // namespace mlptrain::onednn
