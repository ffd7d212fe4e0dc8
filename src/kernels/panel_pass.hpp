#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/simd/float64.hpp"
#include "nn/spec.hpp"

namespace mlptrain {

/// Forward and backward passes in float64 over one panel of rows, which is stored unit by unit.
/// It computes what `DoublePass` does, about ten times as fast. Only construction allocates.
class PanelPass {
 public:
  using Lines = simd::Lines<double>;

  /// Long enough to repay the sum across lanes that ends a dot product, and short enough for a
  /// dozen lines to fit in the first-level cache.
  static constexpr size_t most_rows = 10 * simd::line_grain;
  /// An odd number of cache lines, so that lines spread over the cache's sets.
  static constexpr size_t stride = most_rows + 8;

  explicit PanelPass(const NetworkSpec& spec);
  static size_t doubles_for(const NetworkSpec& spec);

  /// Takes `rows` rows that lie `width` floats apart. The `parameters`, in plain order, must stay
  /// valid for the calls that follow.
  void forward(const double* parameters, const float* first_row, size_t rows, size_t width);
  [[nodiscard]] const double* parameters() const { return parameters_; }
  /// The rows and their padding: how much of each line is in use.
  [[nodiscard]] size_t length() const { return length_; }
  [[nodiscard]] Lines outputs() const { return outputs_; }

  /// For the caller to fill with the derivative of any scalar by the outputs, and with zeros in the
  /// padding. One `forward` serves any number of seeds.
  [[nodiscard]] Lines seeds() const { return layers_.back().deltas; }
  void backward();
  /// After `backward`, adds that scalar's derivative by each parameter.
  void add_gradient(double* gradient) const;

  /// A layer's inputs, which end with a line of ones, and the scalar's derivatives by its
  /// pre-activations. Row by row, their outer product is the derivative by its parameters.
  [[nodiscard]] Lines inputs(size_t layer) const { return layers_[layer].inputs; }
  [[nodiscard]] Lines deltas(size_t layer) const { return layers_[layer].deltas; }

  /// The derivatives of the outputs as the parameters move in a direction. They overwrite the seeds
  /// and the deltas.
  Lines differentiate_along(const double* direction);

 private:
  struct LayerLines {
    Layer shape;
    Lines inputs;
    Lines slopes;  // of the activation that follows the layer
    Lines deltas;
  };

  void affine(const Layer& layer, const double* parameters, Lines inputs, Lines out) const;
  void multiply_by_slopes(const LayerLines& layer) const;

  Activation activation_;
  Buffer memory_;
  std::vector<LayerLines> layers_;
  Lines outputs_;
  const double* parameters_ = nullptr;
  size_t length_ = 0;
};

}  // namespace mlptrain
