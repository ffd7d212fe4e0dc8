#include "kernels/onednn/onednn.hpp"

#include <fmt/format.h>

#include "kernels/onednn/layout.hpp"
#include "kernels/onednn/pass.hpp"

namespace mlptrain {
namespace {

using onednn::MemoryDesc;
using onednn::PackedLayer;

class OneDnnBackend final : public Backend {
 public:
  explicit OneDnnBackend(const Workload& workload) : layout_(workload) {}

  [[nodiscard]] std::string name() const override { return "onednn"; }
  [[nodiscard]] std::string kernels() const override {
    return onednn_version() + ": " + layout_.implementations;
  }
  [[nodiscard]] bool is_unoptimised() const override {
    return layout_.implementations.find("ref") != std::string::npos;
  }
  [[nodiscard]] size_t packed_floats() const override { return layout_.layers.back().range.end; }
  [[nodiscard]] Range layer_range(size_t layer) const override {
    return layout_.layers[layer].range;
  }
  [[nodiscard]] size_t longest_range() const override {
    size_t longest = 0;
    for (const PackedLayer& packed : layout_.layers) {
      longest = std::max(longest, packed.range.size());
    }
    return longest;
  }

  void pack(std::span<const float> plain, float* packed) const override {
    for (const PackedLayer& place : layout_.layers) {
      const Layer& layer = place.problem.layer;
      reorder(view(onednn::matrix(layer.outputs, layer.inputs), &plain[layer.weights_at]),
              view(place.problem.weights, packed + place.range.begin));
      std::copy_n(&plain[layer.biases_at()], layer.outputs, packed + place.biases_at);
    }
  }

  void unpack(const float* packed, std::span<float> plain) const override {
    for (const PackedLayer& place : layout_.layers) {
      const Layer& layer = place.problem.layer;
      reorder(view(place.problem.weights, packed + place.range.begin),
              view(onednn::matrix(layer.outputs, layer.inputs), &plain[layer.weights_at]));
      std::copy_n(packed + place.biases_at, layer.outputs, &plain[layer.biases_at()]);
    }
  }

  [[nodiscard]] std::unique_ptr<Pass> make_pass(const float* parameters, Pool) const override {
    return std::make_unique<onednn::OneDnnPass>(layout_, parameters);
  }

 private:
  [[nodiscard]] dnnl::memory view(const MemoryDesc& desc, const float* data) const {
    return {desc, layout_.engine, const_cast<float*>(data)};
  }

  void reorder(dnnl::memory from, dnnl::memory to) const {
    const onednn::OneThread one_thread;
    dnnl::stream stream(layout_.engine);
    dnnl::reorder(from, to).execute(stream, from, to);
    stream.wait();
  }

  onednn::Layout layout_;
};

}  // namespace

std::unique_ptr<Backend> make_onednn_backend(const Workload& workload) {
  return std::make_unique<OneDnnBackend>(workload);
}

std::string onednn_version() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("oneDNN {}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace mlptrain
