#include "kernels/reference.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "kernels/dropout.hpp"

namespace mlptrain {
namespace {

// Each turns a row's outputs into the derivative of its loss, and returns that loss.

double regression(const Objective& objective, std::span<double> outputs, const float* targets) {
  const auto count = static_cast<double>(outputs.size());
  double loss = 0;
  for (size_t o = 0; o < outputs.size(); ++o) {
    const Penalty penalty = penalty_for(objective, outputs[o] - targets[o]);
    loss += penalty.loss / count;
    outputs[o] = objective.output_weight(o) * penalty.slope / count;
  }
  return loss;
}

double cross_entropy(const Objective& objective, std::span<double> logits, size_t label) {
  const double largest = *std::max_element(logits.begin(), logits.end());
  double total = 0;
  for (const double logit : logits) {
    total += std::exp(logit - largest);
  }
  const double loss = std::log(total) + largest - logits[label];
  for (size_t o = 0; o < logits.size(); ++o) {
    logits[o] = objective.output_weight(label) *
                (std::exp(logits[o] - largest) / total - (o == label ? 1 : 0));
  }
  return loss;
}

class ReferencePass final : public Pass {
 public:
  ReferencePass(const Workload& workload, const std::vector<Layer>& layers, const float* parameters)
      : workload_(workload),
        layers_(layers),
        parameters_(parameters),
        gradient_(round_up(layers.back().end(), line_floats)) {
    for (const size_t width : workload.spec.widths()) {
      values_.emplace_back(width);
    }
    slopes_ = values_;
  }

  double propagate(const Batch& batch) override {
    std::fill(gradient_.begin(), gradient_.end(), 0.0);
    const Objective& objective = workload_.objective;
    double loss = 0;
    for (size_t row = 0; row < batch.rows.size(); ++row) {
      forward(batch.rows[row], workload_.spec.dropout() > 0 ? batch.keys + row : nullptr);
      const std::span targets(batch.rows[row] + workload_.spec.inputs(),
                              objective.columns(workload_.spec.outputs()));
      loss += objective.loss == Loss::cross_entropy
                  ? cross_entropy(objective, values_.back(), static_cast<size_t>(targets[0]))
                  : regression(objective, values_.back(), targets.data());
      backward((objective.has_row_weights ? targets.back() : 1) /
               static_cast<double>(batch.global_rows));
    }
    return loss;
  }

  void gradient(GradientSink& sink) override {
    const Range all{0, gradient_.size()};
    round_to_float(gradient_, sink.open(all));
    sink.close(all);
  }

  void predict(Rows rows, float* outputs) override {
    for (const float* row : rows) {
      forward(row, nullptr);
      outputs = round_to_float(values_.back(), outputs);
    }
  }

 private:
  static float* round_to_float(const std::vector<double>& from, float* to) {
    return std::transform(from.begin(), from.end(), to,
                          [](double value) { return static_cast<float>(value); });
  }

  // With a key, units drop out.
  void forward(const float* row, const std::uint32_t* key) {
    const Dropout dropout(workload_.spec.dropout());
    std::copy_n(row, values_[0].size(), values_[0].begin());
    for (size_t l = 0; l < layers_.size(); ++l) {
      const Layer& layer = layers_[l];
      for (size_t o = 0; o < layer.outputs; ++o) {
        double sum = parameters_[layer.biases_at() + o];
        for (size_t i = 0; i < layer.inputs; ++i) {
          sum += parameters_[layer.weights_at + o * layer.inputs + i] * values_[l][i];
        }
        values_[l + 1][o] = sum;
      }
      const size_t first_unit = workload_.spec.units_of(l).begin;
      for (size_t o = 0; l + 1 < layers_.size() && o < layer.outputs; ++o) {
        const Activated unit = activate(workload_.spec.activation(), values_[l + 1][o]);
        const double factor = key != nullptr ? dropout.factor(*key, first_unit + o) : 1;
        values_[l + 1][o] = factor * unit.value;
        slopes_[l + 1][o] = factor * unit.slope;
      }
    }
  }

  // Replaces each layer's inputs by their derivatives, from the last layer to the first.
  void backward(double row_weight) {
    for (size_t l = layers_.size(); l-- > 0;) {
      const Layer& layer = layers_[l];
      const std::vector<double>& deltas = values_[l + 1];
      for (size_t o = 0; o < layer.outputs; ++o) {
        gradient_[layer.biases_at() + o] += row_weight * deltas[o];
      }
      for (size_t i = 0; i < layer.inputs; ++i) {
        const double input = values_[l][i];
        double sum = 0;
        for (size_t o = 0; o < layer.outputs; ++o) {
          const size_t weight = layer.weights_at + o * layer.inputs + i;
          gradient_[weight] += row_weight * deltas[o] * input;
          sum += parameters_[weight] * deltas[o];
        }
        values_[l][i] = slopes_[l][i] * sum;
      }
    }
  }

  const Workload& workload_;
  const std::vector<Layer>& layers_;
  const float* parameters_;
  std::vector<double> gradient_;
  std::vector<std::vector<double>> values_;  // [layer boundary][unit], for one row
  std::vector<std::vector<double>> slopes_;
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
