#include <fmt/ranges.h>

#include <set>

#include "base/setting_error.hpp"
#include "kernels/onednn/pass.hpp"
#include "kernels/onednn/probe.hpp"

namespace mlptrain {
namespace onednn {
namespace {

// All three primitives must work on one layout, or every step would have to reorder the weights
// and their gradient. If all prefer the same one, that is the fastest.
MemoryDesc weights_layout(Problem problem) {
  const Layer& layer = problem.layer;
  problem.weights = matrix(layer.outputs, layer.inputs, Order::any);
  if (problem.operands == Type::bf16) {  // The weights are converted in each step in any case.
    return plan_backward_weights(problem).diff_weights_desc();
  }
  const MemoryDesc preferred = plan_forward(problem).weights_desc();
  const bool agreed = plan_backward_data(problem).weights_desc() == preferred &&
                      plan_backward_weights(problem).diff_weights_desc() == preferred;
  return agreed ? preferred : matrix(layer.outputs, layer.inputs);
}

Layout plan_layout(const Workload& workload) {
  Layout layout{workload};
  const OneThread one_thread;
  LayoutBuilder packed;
  std::set<std::string> names;
  for (const Layer& layer : workload.spec.layers()) {
    Problem problem{layout.engine,
                    layer,
                    workload.rows,
                    {},
                    &layer != &workload.spec.layers().back() && !workload.keeps_slopes(),
                    workload.precision == Precision::bf16 ? Type::bf16 : Type::f32};
    problem.weights = weights_layout(problem);
    const size_t weights_at = packed.take(problem.weights.get_size() / sizeof(float));
    const size_t biases_at = packed.take(layer.outputs);
    layout.layers.push_back({problem, {weights_at, packed.size()}, biases_at});
    names.insert(plan_forward(problem).impl_info_str());
  }
  layout.implementations = fmt::format("{}", fmt::join(names, ", "));
  return layout;
}

class OneDnnBackend final : public Backend {
 public:
  explicit OneDnnBackend(const Workload& workload) : layout_(plan_layout(workload)) {}

  [[nodiscard]] std::string name() const override { return "onednn"; }
  [[nodiscard]] std::string kernels() const override {
    return onednn_version() + ": " + layout_.implementations +
           (layout_.workload.precision == Precision::bf16 ? ", bf16" : "");
  }
  [[nodiscard]] bool is_unoptimised() const override {
    return layout_.implementations.find("ref") != std::string::npos;
  }
  [[nodiscard]] size_t packed_floats() const override { return layout_.layers.back().range.end; }
  [[nodiscard]] Range layer_range(size_t layer) const override {
    return layout_.layers[layer].range;
  }
  [[nodiscard]] size_t longest_range() const override {
    const auto size = [](const PackedLayer& packed) { return packed.range.size(); };
    return size(*std::ranges::max_element(layout_.layers, {}, size));
  }

  void pack(std::span<const float> plain, float* packed) const override {
    for (const PackedLayer& place : layout_.layers) {
      const Layer& layer = place.problem.layer;
      reorder(view(matrix(layer.outputs, layer.inputs), &plain[layer.weights_at]),
              view(place.problem.weights, packed + place.range.begin));
      std::copy_n(&plain[layer.biases_at()], layer.outputs, packed + place.biases_at);
    }
  }

  void unpack(const float* packed, std::span<float> plain) const override {
    for (const PackedLayer& place : layout_.layers) {
      const Layer& layer = place.problem.layer;
      reorder(view(place.problem.weights, packed + place.range.begin),
              view(matrix(layer.outputs, layer.inputs), &plain[layer.weights_at]));
      std::copy_n(packed + place.biases_at, layer.outputs, &plain[layer.biases_at()]);
    }
  }

  [[nodiscard]] std::unique_ptr<Pass> make_pass(const float* parameters, Pool) const override {
    return onednn::make_pass(layout_, parameters, true);
  }
  [[nodiscard]] std::unique_ptr<Pass> make_predictor(const float* parameters) const override {
    return onednn::make_pass(layout_, parameters, false);
  }

 private:
  [[nodiscard]] dnnl::memory view(const MemoryDesc& desc, const float* data) const {
    return {desc, layout_.engine, const_cast<float*>(data)};
  }

  void reorder(dnnl::memory from, dnnl::memory to) const {
    const OneThread one_thread;
    dnnl::stream stream(layout_.engine);
    dnnl::reorder(from, to).execute(stream, from, to);
    stream.wait();
  }

  Layout layout_;
};

}  // namespace
}  // namespace onednn

std::unique_ptr<Backend> make_onednn_backend(const Workload& workload) {
  if (!onednn::runs_on_one_thread()) {
    throw SettingError(
        "engine.backend",
        "this oneDNN is built on TBB, SYCL or a thread pool, whose threads would compete with ours",
        R"(Use "auto" or "fused", or build with a oneDNN for OpenMP.)");
  }
  return std::make_unique<onednn::OneDnnBackend>(workload);
}

std::string onednn_version() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("oneDNN {}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace mlptrain
