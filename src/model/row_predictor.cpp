#include "model/row_predictor.hpp"

#include <algorithm>
#include <cmath>
#include "kernels/simd/activation.hpp"
#include "model/score.hpp"

namespace mlptrain {

RowPredictor::RowPredictor(const Model& model)
    : model_(model),
      encoder_(model),
      stride_(round_up(model.network.spec.widest(), line_floats)),
      values_(3 * stride_),
      member_outputs_(model.network.spec.outputs()) {
  const NetworkSpec& spec = model.network.spec;
  size_t floats = 0;
  for (const Layer& layer : spec.layers()) {
    floats += (layer.inputs + 1) * round_up(layer.outputs, line_floats);
  }
  matrices_.resize(floats * model.member_count());
  float* matrix = matrices_.data();
  for (size_t member = 0; member < model.member_count(); ++member) {
    const std::vector<float>& parameters = model.parameters_of(member);
    for (const Layer& layer : spec.layers()) {
      const size_t columns = round_up(layer.outputs, line_floats);
      const bool is_hidden = &layer != &spec.layers().back();
      layers_.push_back(
          {matrix, layer.inputs, columns, is_hidden && spec.activation() == Activation::relu});
      for (size_t i = 0; i < layer.weight_count(); ++i) {
        matrix[i % layer.inputs * columns + i / layer.inputs] = parameters[layer.weights_at + i];
      }
      std::copy_n(&parameters[layer.biases_at()], layer.outputs, matrix + layer.inputs * columns);
      matrix += (layer.inputs + 1) * columns;
    }
  }
}

void RowPredictor::operator()(const double* raw, double* outputs) {
  const NetworkSpec& spec = model_.network.spec;
  const size_t depth = spec.layers().size();
  const bool is_complete = encoder_(raw, values_.data());
  std::fill_n(outputs, spec.outputs(), is_complete ? 0 : NAN);
  for (size_t member = 0; member < model_.member_count(); ++member) {
    const float* from = values_.data();
    for (size_t l = 0; l < depth; ++l) {
      const simd::RowLayer& layer = layers_[member * depth + l];
      float* to = values_.data() + (1 + l % 2) * stride_;
      simd::apply_to_row(layer, std::exchange(from, to), to);
      if (!layer.rectify && l + 1 < depth) {
        simd::activate(spec.activation(), {to, layer.columns}, nullptr);
      }
    }
    unscale(model_, {from, spec.outputs()}, member_outputs_.data());
    for (size_t o = 0; o < spec.outputs(); ++o) {
      outputs[o] += member_outputs_[o] / static_cast<double>(model_.member_count());
    }
  }
}

void unscale(const Model& model, std::span<const float> outputs, double* values) {
  if (model.is_classifier()) {
    softmax(outputs, values);
    return;
  }
  for (size_t o = 0; o < outputs.size(); ++o) {
    values[o] = model.target_scaling.from_network(o, outputs[o]);
  }
}

}  // namespace mlptrain
