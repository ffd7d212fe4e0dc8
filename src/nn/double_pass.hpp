#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nn/spec.hpp"

namespace mlptrain {

/// Forward and backward passes over one row, in double precision, for `float` or `double`
/// parameters. Only construction allocates. Every sum is taken in index order, which the bits of
/// the reference back end depend on.
template <class Parameter>
class DoublePass {
 public:
  explicit DoublePass(const NetworkSpec& spec) : DoublePass(spec, spec.layers()) {}
  /// For parameters and gradients that have padding between the layers.
  DoublePass(const NetworkSpec& spec, std::span<const Layer> layers);

  /// Returns the network's outputs. The `parameters` must stay valid for the calls that follow.
  /// Dropout applies only if the row has a key.
  std::span<const double> forward(const Parameter* parameters, const auto* inputs,
                                  const std::uint32_t* dropout_key = nullptr) {
    parameters_ = parameters;
    std::copy_n(inputs, activations_[0].size(), activations_[0].begin());
    return run_layers(dropout_key);
  }

  /// Backpropagates `seed`, the derivative of any scalar by the outputs: a loss's for a gradient,
  /// or a unit vector for a row of a Jacobian. One `forward` serves any number of seeds.
  void backward(std::span<const double> seed);
  /// Adds `weight` times that scalar's derivative by each parameter.
  void add_gradient(double weight, double* gradient) const;
  /// Computes that scalar's derivative by each input.
  std::span<const double> input_gradient();

  /// A layer's inputs, and the scalar's derivatives by its pre-activations. Their outer product is
  /// the derivative by its weights.
  [[nodiscard]] std::span<const double> activations(size_t layer) const {
    return activations_[layer];
  }
  [[nodiscard]] std::span<const double> deltas(size_t layer) const { return deltas_[layer + 1]; }

 private:
  std::span<const double> run_layers(const std::uint32_t* dropout_key);
  void multiply_transposed(size_t layer);

  std::vector<Layer> layers_;
  Activation activation_;
  double dropout_;
  const Parameter* parameters_ = nullptr;
  // Each is [boundary][unit], from the network's inputs to its outputs.
  std::vector<std::vector<double>> activations_;
  std::vector<std::vector<double>> slopes_;
  std::vector<std::vector<double>> deltas_;
};

}  // namespace mlptrain
