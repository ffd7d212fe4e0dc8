#pragma once

#include <vector>

#include "base/range.hpp"
#include "nn/activation.hpp"

namespace mlptrain {

/// One dense layer, and its place among the parameters in plain order: layer after layer, each as
/// `weight[outputs][inputs]` and then `bias[outputs]`.
struct Layer {
  size_t inputs = 0;
  size_t outputs = 0;
  size_t weights_at = 0;

  [[nodiscard]] size_t weight_count() const { return inputs * outputs; }
  [[nodiscard]] size_t biases_at() const { return weights_at + weight_count(); }
  [[nodiscard]] size_t end() const { return biases_at() + outputs; }
};

/// A network's architecture, without its parameters. Every layer but the last is followed by the
/// activation.
class NetworkSpec {
 public:
  NetworkSpec() = default;
  /// `widths` runs from the inputs to the outputs, so it has at least two entries.
  explicit NetworkSpec(std::vector<size_t> widths, Activation activation = Activation::relu,
                       double dropout = 0);

  [[nodiscard]] const std::vector<size_t>& widths() const { return widths_; }
  [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }
  [[nodiscard]] Activation activation() const { return activation_; }
  /// The probability that training drops a hidden unit. Model files do not keep it.
  [[nodiscard]] double dropout() const { return dropout_; }
  [[nodiscard]] size_t inputs() const { return widths_.front(); }
  [[nodiscard]] size_t outputs() const { return widths_.back(); }
  [[nodiscard]] size_t widest() const;
  /// The sum of all widths, the inputs' included.
  [[nodiscard]] size_t units() const;
  /// The indices of a layer's outputs among those of all layers, as dropout numbers them.
  [[nodiscard]] Range units_of(size_t layer) const;
  [[nodiscard]] size_t parameter_count() const { return layers_.back().end(); }
  /// In plain order: 1 for each weight, and 0 for each bias.
  [[nodiscard]] std::vector<float> ones_for_weights() const;
  /// For one row of a training step: three products a layer, less the first layer's input gradient.
  [[nodiscard]] double flops_per_row() const;

  void serialize(auto& archive) { archive(widths_, layers_, activation_, dropout_); }

 private:
  std::vector<size_t> widths_;
  std::vector<Layer> layers_;
  Activation activation_ = Activation::relu;
  double dropout_ = 0;
};

}  // namespace mlptrain
