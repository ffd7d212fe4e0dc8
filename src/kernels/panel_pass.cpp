#include "kernels/panel_pass.hpp"

namespace mlptrain {
namespace {

simd::Scalars weights_of(const Layer& layer, const double* parameters) {
  return {parameters + layer.weights_at, layer.inputs, 1};
}

}  // namespace

size_t PanelPass::doubles_for(const NetworkSpec& spec) {
  return (3 * spec.units() - 2 * spec.inputs() + spec.layers().size()) * stride;
}

PanelPass::PanelPass(const NetworkSpec& spec)
    : activation_(spec.activation()), memory_(2 * doubles_for(spec)) {
  auto* next = reinterpret_cast<double*>(memory_.data());
  const auto take = [&](size_t count) {
    return Lines{std::exchange(next, next + count * stride), count, stride};
  };
  for (const Layer& layer : spec.layers()) {
    layers_.push_back({layer, take(layer.inputs + 1), take(layer.outputs), take(layer.outputs)});
    std::fill_n(layers_.back().inputs[layer.inputs], stride, 1.0);
  }
  outputs_ = take(spec.outputs());
}

void PanelPass::multiply_by_slopes(const LayerLines& layer) const {
  for (size_t unit = 0; unit < layer.deltas.count; ++unit) {
    double* deltas = layer.deltas[unit];
    std::transform(deltas, deltas + length_, layer.slopes[unit], deltas, std::multiplies());
  }
}

void PanelPass::affine(const Layer& layer, const double* parameters, Lines inputs,
                       Lines out) const {
  for (size_t unit = 0; unit < layer.outputs; ++unit) {
    std::fill_n(out[unit], length_, parameters[layer.biases_at() + unit]);
  }
  simd::add_product(weights_of(layer, parameters), inputs.slice({0, layer.inputs}), length_,
                    out.slice({0, layer.outputs}));
}

void PanelPass::forward(const double* parameters, const float* first_row, size_t rows,
                        size_t width) {
  parameters_ = parameters;
  length_ = round_up(rows, simd::line_grain);
  for (size_t input = 0; input < layers_[0].shape.inputs; ++input) {
    double* line = layers_[0].inputs[input];
    for (size_t row = 0; row < rows; ++row) {
      line[row] = first_row[row * width + input];
    }
    std::fill(line + rows, line + length_, 0.0);
  }
  for (size_t l = 0; l + 1 < layers_.size(); ++l) {
    const LayerLines& layer = layers_[l];
    const Lines out = layers_[l + 1].inputs;
    affine(layer.shape, parameters, layer.inputs, out);
    for (size_t unit = 0; unit < layer.shape.outputs; ++unit) {
      simd::activate(activation_, {out[unit], length_}, layer.slopes[unit]);
    }
  }
  affine(layers_.back().shape, parameters, layers_.back().inputs, outputs_);
}

void PanelPass::backward() {
  for (size_t l = layers_.size() - 1; l > 0; --l) {
    const Layer& above = layers_[l].shape;
    const LayerLines& layer = layers_[l - 1];
    std::fill(layer.deltas.data, layer.deltas[layer.deltas.count], 0.0);
    simd::add_product({parameters_ + above.weights_at, 1, above.inputs}, layers_[l].deltas, length_,
                      layer.deltas);
    multiply_by_slopes(layer);
  }
}

void PanelPass::add_gradient(double* gradient) const {
  constexpr size_t cached_lines = 8;
  for (const LayerLines& layer : layers_) {
    const Layer& shape = layer.shape;
    for (size_t first = 0; first < shape.inputs; first += cached_lines) {
      const Range some{first, std::min(shape.inputs, first + cached_lines)};
      simd::add_dot_products(layer.deltas, layer.inputs.slice(some), length_,
                             {gradient + shape.weights_at + first, shape.outputs, shape.inputs});
    }
    simd::add_dot_products(layer.deltas, layer.inputs.slice({shape.inputs, shape.inputs + 1}),
                           length_, {gradient + shape.biases_at(), shape.outputs, 1});
  }
}

// With z = W a + b, and V and c the direction's part for W and b: z' = V a + c + W a'.
PanelPass::Lines PanelPass::differentiate_along(const double* direction) {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const LayerLines& layer = layers_[l];
    affine(layer.shape, direction, layer.inputs, layer.deltas);
    if (l > 0) {
      multiply_by_slopes(layers_[l - 1]);
      simd::add_product(weights_of(layer.shape, parameters_), layers_[l - 1].deltas, length_,
                        layer.deltas);
    }
  }
  return layers_.back().deltas;
}

}  // namespace mlptrain
