#include "nn/double_pass.hpp"

#include <array>

#include "nn/dropout.hpp"

namespace mlptrain {
namespace {

// Computes `Count` of a layer's pre-activations, from `first` on. Independent sums hide the latency
// of addition without reordering any of them.
template <size_t Count, class Parameter>
void affine(const Layer& layer, const Parameter* parameters, size_t first, const double* inputs,
            double* outputs) {
  const Parameter* weights = parameters + layer.weights_at + first * layer.inputs;
  std::array<double, Count> sums{};
  std::copy_n(parameters + layer.biases_at() + first, Count, sums.begin());
  for (size_t i = 0; i < layer.inputs; ++i) {
    for (size_t o = 0; o < Count; ++o) {
      sums[o] += weights[o * layer.inputs + i] * inputs[i];
    }
  }
  std::copy(sums.begin(), sums.end(), outputs + first);
}

}  // namespace

template <class Parameter>
DoublePass<Parameter>::DoublePass(const NetworkSpec& spec, std::span<const Layer> layers)
    : layers_(layers.begin(), layers.end()),
      activation_(spec.activation()),
      dropout_(spec.dropout()) {
  for (const size_t width : spec.widths()) {
    activations_.emplace_back(width);
  }
  slopes_ = deltas_ = activations_;
}

template <class Parameter>
std::span<const double> DoublePass<Parameter>::run_layers(const std::uint32_t* dropout_key) {
  const Dropout dropout(dropout_);
  size_t hidden_unit = 0;
  for (size_t l = 0; l < layers_.size(); ++l) {
    const Layer& layer = layers_[l];
    double* outputs = activations_[l + 1].data();
    size_t first = 0;
    for (; first + 4 <= layer.outputs; first += 4) {
      affine<4>(layer, parameters_, first, activations_[l].data(), outputs);
    }
    for (; first < layer.outputs; ++first) {
      affine<1>(layer, parameters_, first, activations_[l].data(), outputs);
    }
    for (size_t o = 0; l + 1 < layers_.size() && o < layer.outputs; ++o, ++hidden_unit) {
      const Activated unit = activate(activation_, outputs[o]);
      const double factor = dropout_key != nullptr ? dropout.factor(*dropout_key, hidden_unit) : 1;
      outputs[o] = factor * unit.value;
      slopes_[l + 1][o] = factor * unit.slope;
    }
  }
  return activations_.back();
}

template <class Parameter>
void DoublePass<Parameter>::backward(std::span<const double> seed) {
  std::copy(seed.begin(), seed.end(), deltas_.back().begin());
  for (size_t l = layers_.size() - 1; l > 0; --l) {
    multiply_transposed(l);
    for (size_t i = 0; i < layers_[l].inputs; ++i) {
      deltas_[l][i] *= slopes_[l][i];
    }
  }
}

template <class Parameter>
void DoublePass<Parameter>::add_gradient(double weight, double* gradient) const {
  for (size_t l = 0; l < layers_.size(); ++l) {
    const Layer& layer = layers_[l];
    const std::span<const double> inputs = activations(l);
    for (size_t o = 0; o < layer.outputs; ++o) {
      const double delta = weight * deltas(l)[o];
      gradient[layer.biases_at() + o] += delta;
      for (size_t i = 0; i < layer.inputs; ++i) {
        gradient[layer.weights_at + o * layer.inputs + i] += delta * inputs[i];
      }
    }
  }
}

template <class Parameter>
std::span<const double> DoublePass<Parameter>::input_gradient() {
  multiply_transposed(0);
  return deltas_[0];
}

// From a layer's deltas to the derivatives by its inputs.
template <class Parameter>
void DoublePass<Parameter>::multiply_transposed(size_t layer) {
  std::vector<double>& sums = deltas_[layer];
  std::fill(sums.begin(), sums.end(), 0.0);
  const Parameter* weights = parameters_ + layers_[layer].weights_at;
  for (const double delta : deltas(layer)) {
    for (size_t i = 0; delta != 0 && i < sums.size(); ++i) {
      sums[i] += weights[i] * delta;
    }
    weights += sums.size();
  }
}

template class DoublePass<float>;
template class DoublePass<double>;

}  // namespace mlptrain
