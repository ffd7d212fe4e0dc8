#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "kernels/simd/float64.hpp"
#include "nn/objective.hpp"
#include "nn/spec.hpp"

namespace mlptrain {

/// Forward and backward passes in float64 over one panel of rows, which is stored unit by unit.
/// It computes what `DoublePass` does, about ten times as fast. Only construction allocates.
///
/// An objective's partials count as more outputs, after the network's own. They come from a sweep
/// of tangents for each of their inputs.
class PanelPass {
 public:
  using Lines = simd::Lines<double>;

  /// Long enough to repay the sum across lanes that ends a dot product, and short enough for a
  /// dozen lines to fit in the first-level cache.
  static constexpr size_t most_rows = 10 * simd::line_grain;
  /// An odd number of cache lines, so that lines spread over the cache's sets.
  static constexpr size_t stride = most_rows + 8;

  explicit PanelPass(const NetworkSpec& spec, const Objective& objective = {});
  static size_t doubles_for(const NetworkSpec& spec, const Objective& objective);

  /// Takes `rows` rows that lie `width` floats apart. The `parameters`, in plain order, must stay
  /// valid for the calls that follow.
  void forward(const double* parameters, const float* first_row, size_t rows, size_t width);
  [[nodiscard]] const double* parameters() const { return parameters_; }
  /// The rows and their padding: how much of each line is in use.
  [[nodiscard]] size_t length() const { return length_; }
  [[nodiscard]] Lines outputs() const { return outputs_; }

  /// For the caller to fill with the derivative of any scalar by the outputs, and with zeros in the
  /// padding. One `forward` serves any number of seeds.
  [[nodiscard]] Lines seeds() const { return seeds_; }
  void backward();
  /// After `backward`, adds that scalar's derivative by each parameter.
  void add_gradient(double* gradient) const;

  /// The same for each row apart: writes `[parameter][row]`.
  void write_gradients(double* lines, size_t line_stride) const;

  /// A layer's inputs, which end with a line of ones, and the scalar's derivatives by its
  /// pre-activations. Without partials, their outer product is a row's derivative by the
  /// parameters.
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

  // The derivatives of the layers' lines along one input. Its `slopes` are those of the layers'
  // own.
  struct Tangent {
    size_t input = 0;
    std::vector<LayerLines> layers;
    std::vector<std::pair<size_t, size_t>>
        partials;  // Each one's line of `outputs_`, and its output.
    bool has_seeds = false;
  };

  void affine(const Layer& layer, const double* parameters, Lines inputs, Lines out) const;
  void multiply_by_slopes(const LayerLines& layer) const;
  void add_gradient(std::span<const LayerLines> layers, double* gradient) const;
  // These are in panel_tangents.cpp.
  void forward(const Tangent& tangent) const;
  void seed(Tangent& tangent) const;
  void backward(const Tangent& tangent, size_t layer) const;
  void differentiate_along(const double* direction, const Tangent& tangent, size_t layer) const;

  Activation activation_;
  Buffer memory_;
  std::vector<LayerLines> layers_;
  std::vector<Tangent> tangents_;
  std::vector<Lines> curvatures_;  // of each layer's activation, if there are tangents
  Lines outputs_;
  Lines seeds_;  // The last layer's deltas come first.
  const double* parameters_ = nullptr;
  size_t length_ = 0;
};

}  // namespace mlptrain
