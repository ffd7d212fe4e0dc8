#include "kernels/onednn/layout.hpp"

#include <fmt/ranges.h>

#include <set>

#include "base/buffer.hpp"

namespace mlptrain::onednn {
namespace {

// All three primitives must work on one layout, or every step would have to reorder the weights
// and their gradient. If all prefer the same one, that is the fastest.
MemoryDesc weights_layout(Problem problem) {
  const Layer& layer = problem.layer;
  problem.weights = matrix(layer.outputs, layer.inputs, Order::any);
  const MemoryDesc preferred = plan_forward(problem).weights_desc();
  const bool agreed = plan_backward_data(problem).weights_desc() == preferred &&
                      plan_backward_weights(problem).diff_weights_desc() == preferred;
  return agreed ? preferred : matrix(layer.outputs, layer.inputs);
}

}  // namespace

Layout::Layout(Workload planned) : workload(std::move(planned)) {
  const OneThread one_thread;
  LayoutBuilder packed;
  std::set<std::string> names;
  for (const Layer& layer : workload.spec.layers()) {
    Problem problem{engine,
                    layer,
                    workload.rows,
                    {},
                    &layer != &workload.spec.layers().back() && !workload.keeps_slopes()};
    problem.weights = weights_layout(problem);
    const size_t weights_at = packed.take(problem.weights.get_size() / sizeof(float));
    const size_t biases_at = packed.take(layer.outputs);
    layers.push_back({problem, {weights_at, packed.size()}, biases_at});
    names.insert(plan_forward(problem).impl_info_str());
  }
  implementations = fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace mlptrain::onednn
