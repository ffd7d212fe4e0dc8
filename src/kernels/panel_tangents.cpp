// The part of `PanelPass` that gives partial derivatives by the inputs, and differentiates those.
//
// A layer has z = W a + b, and passes on f(z). Its tangent along an input is t = W a', and passes
// on f'(z) t. The tangent of the slopes, f''(z) t, is what ties the two sweeps together.

#include "kernels/panel_pass.hpp"

namespace mlptrain {

void PanelPass::forward(const Tangent& tangent) const {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const LayerLines& layer = tangent.layers[l];
    const Layer& shape = layer.shape;
    const Lines sums = layer.slopes;
    std::fill(sums.data, sums[sums.count], 0.0);
    const Range inputs = l > 0 ? Range{0, shape.inputs} : Range{tangent.input, tangent.input + 1};
    simd::add_product({parameters_ + shape.weights_at + inputs.begin, shape.inputs, 1},
                      layer.inputs.slice(inputs), length_, sums);
    for (size_t unit = 0; l + 1 < layers_.size() && unit < shape.outputs; ++unit) {
      double* const line = sums[unit];
      std::transform(line, line + length_, layers_[l].slopes[unit],
                     tangent.layers[l + 1].inputs[unit], std::multiplies());
      std::transform(line, line + length_, curvatures_[l][unit], line, std::multiplies());
    }
  }
  for (const auto& [line, output] : tangent.partials) {
    std::copy_n(tangent.layers.back().slopes[output], length_, outputs_[line]);
  }
}

// A row of the Jacobian has a seed in one tangent at most, so the others are skipped.
void PanelPass::seed(Tangent& tangent) const {
  const Lines deltas = tangent.layers.back().deltas;
  std::fill(deltas.data, deltas[deltas.count], 0.0);
  tangent.has_seeds = false;
  for (const auto& [line, output] : tangent.partials) {
    std::copy_n(seeds_[line], length_, deltas[output]);
    tangent.has_seeds = tangent.has_seeds || std::any_of(seeds_[line], seeds_[line] + length_,
                                                         [](double value) { return value != 0; });
  }
}

// Computes the tangent's deltas of a hidden layer, and adds its share to the layer's own.
void PanelPass::backward(const Tangent& tangent, size_t layer) const {
  if (!tangent.has_seeds) {
    return;
  }
  const LayerLines& above = tangent.layers[layer + 1];
  const LayerLines& own = tangent.layers[layer];
  std::fill(own.deltas.data, own.deltas[own.deltas.count], 0.0);
  simd::add_product({parameters_ + above.shape.weights_at, 1, above.shape.inputs}, above.deltas,
                    length_, own.deltas);
  for (size_t unit = 0; unit < own.deltas.count; ++unit) {
    double* const deltas = own.deltas[unit];
    for (size_t row = 0; row < length_; ++row) {
      layers_[layer].deltas[unit][row] += deltas[row] * own.slopes[unit][row];
      deltas[row] *= layers_[layer].slopes[unit][row];
    }
  }
}

// The tangent's deltas become the derivatives of t. Those of the layer below are still that of z.
void PanelPass::differentiate_along(const double* direction, const Tangent& tangent,
                                    size_t layer) const {
  const LayerLines& own = tangent.layers[layer];
  const Layer& shape = own.shape;
  std::fill(own.deltas.data, own.deltas[own.deltas.count], 0.0);
  simd::add_product({direction + shape.weights_at, shape.inputs, 1},
                    own.inputs.slice({0, shape.inputs}), length_, own.deltas);
  if (layer > 0) {
    const LayerLines& below = tangent.layers[layer - 1];
    for (size_t unit = 0; unit < shape.inputs; ++unit) {
      double* const deltas = below.deltas[unit];
      for (size_t row = 0; row < length_; ++row) {
        deltas[row] = deltas[row] * layers_[layer - 1].slopes[unit][row] +
                      layers_[layer - 1].deltas[unit][row] * below.slopes[unit][row];
      }
    }
    simd::add_product({parameters_ + shape.weights_at, shape.inputs, 1}, below.deltas, length_,
                      own.deltas);
  }
  for (size_t i = 0; layer + 1 == layers_.size() && i < tangent.partials.size(); ++i) {
    const auto [line, output] = tangent.partials[i];
    std::copy_n(own.deltas[output], length_, seeds_[line]);
  }
}

}  // namespace mlptrain
