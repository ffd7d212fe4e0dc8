#include <algorithm>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "kernels/backend.hpp"
#include "nn/double_pass.hpp"

namespace mlptrain {
namespace {

class ReferencePass final : public Pass {
 public:
  ReferencePass(const Workload& workload, std::span<const Layer> layers, const float* parameters)
      : workload_(workload),
        parameters_(parameters),
        pass_(workload.spec, layers),
        seed_(workload.spec.outputs()),
        gradient_(round_up(layers.back().end(), line_floats)) {}

  double propagate(const Batch& batch) override {
    std::fill(gradient_.begin(), gradient_.end(), 0.0);
    const NetworkSpec& spec = workload_.spec;
    const Objective& objective = workload_.objective;
    double loss = 0;
    for (size_t row = 0; row < batch.rows.size(); ++row) {
      const std::span outputs = pass_.forward(parameters_, batch.rows[row],
                                              spec.dropout() > 0 ? batch.keys + row : nullptr);
      const std::span targets(batch.rows[row] + spec.inputs(), objective.columns(spec.outputs()));
      loss += row_loss(objective, outputs, targets.data(), seed_.data()).plain;
      pass_.backward(seed_);
      const double weight = objective.has_row_weights ? targets.back() : 1;
      pass_.add_gradient(weight / static_cast<double>(batch.global_rows), gradient_.data());
    }
    return loss;
  }

  void gradient(GradientSink& sink) override {
    const Range all{0, gradient_.size()};
    std::ranges::copy(gradient_, sink.open(all));
    sink.close(all);
  }

  void predict(Rows rows, float* outputs) override {
    for (const float* row : rows) {
      outputs = std::ranges::copy(pass_.forward(parameters_, row), outputs).out;
    }
  }

 private:
  const Workload& workload_;
  const float* parameters_;
  DoublePass<float> pass_;
  std::vector<double> seed_;
  std::vector<double> gradient_;
};

class ReferenceBackend final : public Backend {
 public:
  explicit ReferenceBackend(Workload workload) : workload_(std::move(workload)) {
    LayoutBuilder packed;
    for (const Layer& layer : workload_.spec.layers()) {
      const size_t at = packed.take(layer.end() - layer.weights_at);
      layers_.push_back({layer.inputs, layer.outputs, at});
    }
  }

  [[nodiscard]] std::string name() const override { return "reference"; }
  [[nodiscard]] std::string kernels() const override { return "plain loops in double precision"; }
  [[nodiscard]] size_t longest_range() const override { return packed_floats(); }
  [[nodiscard]] size_t packed_floats() const override {
    return layer_range(layers_.size() - 1).end;
  }
  [[nodiscard]] Range layer_range(size_t layer) const override {
    return {layers_[layer].weights_at, round_up(layers_[layer].end(), line_floats)};
  }

  void pack(std::span<const float> plain, float* packed) const override {
    for (size_t l = 0; l < layers_.size(); ++l) {
      const Layer& layer = workload_.spec.layers()[l];
      std::copy(plain.data() + layer.weights_at, plain.data() + layer.end(),
                packed + layers_[l].weights_at);
    }
  }
  void unpack(const float* packed, std::span<float> plain) const override {
    for (size_t l = 0; l < layers_.size(); ++l) {
      std::copy(packed + layers_[l].weights_at, packed + layers_[l].end(),
                &plain[workload_.spec.layers()[l].weights_at]);
    }
  }

  [[nodiscard]] std::unique_ptr<Pass> make_pass(const float* parameters, Pool) const override {
    return std::make_unique<ReferencePass>(workload_, layers_, parameters);
  }

 private:
  Workload workload_;
  std::vector<Layer> layers_;  // as in the spec, but each starts on a cache line
};

}  // namespace

std::unique_ptr<Backend> make_reference_backend(const Workload& workload) {
  return std::make_unique<ReferenceBackend>(workload);
}

}  // namespace mlptrain
