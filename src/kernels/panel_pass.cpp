#include "kernels/panel_pass.hpp"

namespace mlptrain {
namespace {

simd::Scalars weights_of(const Layer& layer, const double* parameters) {
  return {parameters + layer.weights_at, layer.inputs, 1};
}

}  // namespace

size_t PanelPass::doubles_for(const NetworkSpec& spec, const Objective& objective) {
  const size_t sweeps = 1 + objective.distinct(&Partial::input).size();
  const size_t lines = 3 * spec.units() - 2 * spec.inputs() + spec.layers().size();
  return (sweeps * lines + (sweeps > 1 ? spec.units() : 0) + 2 * objective.partials.size()) *
         stride;
}

PanelPass::PanelPass(const NetworkSpec& spec, const Objective& objective)
    : activation_(spec.activation()), memory_(2 * doubles_for(spec, objective)) {
  auto* next = reinterpret_cast<double*>(memory_.data());
  const auto take = [&](size_t count) {
    return Lines{std::exchange(next, next + count * stride), count, stride};
  };
  const auto take_layers = [&](double constant) {
    std::vector<LayerLines> layers;
    for (const Layer& layer : spec.layers()) {
      layers.push_back({layer, take(layer.inputs + 1), take(layer.outputs), take(layer.outputs)});
      std::fill_n(layers.back().inputs[layer.inputs], stride, constant);
    }
    return layers;
  };
  const std::vector<Partial>& partials = objective.partials;
  layers_ = take_layers(1);
  seeds_ = {layers_.back().deltas.data, spec.outputs() + take(partials.size()).count, stride};
  outputs_ = take(seeds_.count);
  for (const size_t input : objective.distinct(&Partial::input)) {
    Tangent& tangent = tangents_.emplace_back(Tangent{input, take_layers(0)});
    std::fill_n(tangent.layers[0].inputs[input], stride, 1.0);
    for (size_t i = 0; i < partials.size(); ++i) {
      if (partials[i].input == input) {
        tangent.partials.emplace_back(spec.outputs() + i, partials[i].output);
      }
    }
  }
  for (const Layer& layer : spec.layers()) {
    curvatures_.push_back(take(partials.empty() ? 0 : layer.outputs));
  }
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
      if (!tangents_.empty()) {
        simd::curvatures(activation_, {out[unit], length_}, curvatures_[l][unit]);
      }
      simd::activate(activation_, {out[unit], length_}, layer.slopes[unit]);
    }
  }
  affine(layers_.back().shape, parameters, layers_.back().inputs, outputs_);
  for (const Tangent& tangent : tangents_) {
    forward(tangent);
  }
}

void PanelPass::backward() {
  for (Tangent& tangent : tangents_) {
    seed(tangent);
  }
  for (size_t l = layers_.size() - 1; l > 0; --l) {
    const Layer& above = layers_[l].shape;
    const LayerLines& layer = layers_[l - 1];
    std::fill(layer.deltas.data, layer.deltas[layer.deltas.count], 0.0);
    simd::add_product({parameters_ + above.weights_at, 1, above.inputs}, layers_[l].deltas, length_,
                      layer.deltas);
    multiply_by_slopes(layer);
    for (const Tangent& tangent : tangents_) {
      backward(tangent, l - 1);
    }
  }
}

void PanelPass::add_gradient(double* gradient) const {
  add_gradient(layers_, gradient);
  for (const Tangent& tangent : tangents_) {
    if (tangent.has_seeds) {
      add_gradient(tangent.layers, gradient);
    }
  }
}

void PanelPass::add_gradient(std::span<const LayerLines> layers, double* gradient) const {
  constexpr size_t cached_lines = 8;
  for (const LayerLines& layer : layers) {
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

void PanelPass::write_gradients(double* lines, size_t line_stride) const {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const Layer& shape = layers_[l].shape;
    for (size_t unit = 0; unit < shape.outputs; ++unit) {
      const double* deltas = layers_[l].deltas[unit];
      std::copy_n(deltas, length_, lines + (shape.biases_at() + unit) * line_stride);
      for (size_t input = 0; input < shape.inputs; ++input) {
        double* out = lines + (shape.weights_at + unit * shape.inputs + input) * line_stride;
        std::transform(deltas, deltas + length_, layers_[l].inputs[input], out, std::multiplies());
        for (const Tangent& tangent : tangents_) {
          const double* own_deltas = tangent.layers[l].deltas[unit];
          const double* own_inputs = tangent.layers[l].inputs[input];
          for (size_t row = 0, end = tangent.has_seeds ? length_ : 0; row < end; ++row) {
            out[row] += own_deltas[row] * own_inputs[row];
          }
        }
      }
    }
  }
}

// With z = W a + b, and V and c the direction's part for W and b: z' = V a + c + W a'.
PanelPass::Lines PanelPass::differentiate_along(const double* direction) {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const LayerLines& layer = layers_[l];
    for (const Tangent& tangent : tangents_) {
      differentiate_along(direction, tangent, l);
    }
    affine(layer.shape, direction, layer.inputs, layer.deltas);
    if (l > 0) {
      multiply_by_slopes(layers_[l - 1]);
      simd::add_product(weights_of(layer.shape, parameters_), layers_[l - 1].deltas, length_,
                        layer.deltas);
    }
  }
  return seeds_;
}

}  // namespace mlptrain
