#include "kernels/backend.hpp"
#include "kernels/fused/pass.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain {
namespace {

class FusedBackend final : public Backend {
 public:
  explicit FusedBackend(const Workload& workload) : layout_(workload) {}

  [[nodiscard]] std::string name() const override { return "fused"; }
  [[nodiscard]] std::string kernels() const override {
    return simd::target_name() + (layout_.workload.precision == Precision::bf16 ? ", bf16" : "");
  }
  [[nodiscard]] size_t packed_floats() const override { return layout_.packed_floats; }
  [[nodiscard]] Range layer_range(size_t layer) const override {
    const auto start = [&](size_t l) {
      return l < layout_.matrices.size() ? layout_.matrices[l].blocks[0].at : packed_floats();
    };
    return {start(layer), start(layer + 1)};
  }
  [[nodiscard]] size_t longest_range() const override { return layout_.chunk_floats; }
  [[nodiscard]] size_t pool_floats() const override {
    return layout_.workspaces_per_worker * layout_.training.floats;
  }

  void pack(std::span<const float> plain, float* packed) const override {
    for_each_parameter([&](size_t from, size_t to) { packed[to] = plain[from]; });
  }
  void unpack(const float* packed, std::span<float> plain) const override {
    for_each_parameter([&](size_t to, size_t from) { plain[to] = packed[from]; });
  }

  [[nodiscard]] std::unique_ptr<Pass> make_pass(const float* parameters, Pool pool) const override {
    return std::make_unique<fused::FusedPass>(layout_, parameters, pool);
  }
  [[nodiscard]] std::unique_ptr<Pass> make_predictor(const float* parameters) const override {
    return std::make_unique<fused::FusedPass>(layout_, parameters);
  }

 private:
  // Calls `visit(plain position, packed position)`.
  template <class Visit>
  void for_each_parameter(const Visit& visit) const {
    for (size_t l = 0; l < layout_.matrices.size(); ++l) {
      const Layer& layer = layout_.workload.spec.layers()[l];
      const fused::Matrix& matrix = layout_.matrices[l];
      for (size_t o = 0; o < layer.outputs; ++o) {
        visit(layer.biases_at() + o, matrix.position(0, o));
        for (size_t i = 0; i < layer.inputs; ++i) {
          visit(layer.weights_at + o * layer.inputs + i, matrix.position(i + 1, o));
        }
      }
    }
  }

  fused::Layout layout_;
};

}  // namespace

std::unique_ptr<Backend> make_fused_backend(const Workload& workload) {
  return std::make_unique<FusedBackend>(workload);
}

}  // namespace mlptrain
