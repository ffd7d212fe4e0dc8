#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "formats/onnx/constant.hpp"
#include "model/model.hpp"

namespace mlptrain::onnx_import {

/// What a graph has done to its input so far, as long as that is a dense network. Each function
/// throws `Unsupported` where it would no longer be one.
///
/// Tools spell an activation in many ways, such as GELU in five nodes. So work on each element is
/// not matched by its nodes: it is carried out on a few probe values, and the next layer recognises
/// the curve. That also takes a sigmoid for a scaled tanh.
class Chain {
 public:
  /// `width` is 0 if the graph does not say.
  explicit Chain(size_t width) : width_(width) {}

  [[nodiscard]] size_t width() const { return width_; }

  /// `weights` is `[output][input]`.
  void multiply(const Constant& weights);
  /// Each column becomes `value * scale + shift`. A list may have one entry for all.
  void rescale(std::span<const double> scales, std::span<const double> shifts);
  /// Whether a lone number is better taken for a list, as for the bias of one unit.
  [[nodiscard]] bool is_one_plain_column() const { return width_ == 1 && !curve_; }

  /// `node` names it in errors.
  void map(const std::function<double(double)>& function, const std::string& node);
  /// The other chain must differ from this one only by its curve.
  void combine(const Chain& other, const std::function<double(double, double)>& function,
               const std::string& node);

  void softmax();
  /// Of the two columns 1 - p and p, where this is the second.
  void join_complement(const Chain& complement);
  /// From now on the rows are one list, so no more can be done to those of several columns.
  void flatten() { is_closed_ = is_closed_ || width_ != 1; }

  /// Without a schema.
  [[nodiscard]] Model finish() &&;

  /// Thrown where the fault lies with an earlier node than the present one.
  struct BadCurve : Unsupported {
    std::string node;
  };

 private:
  static constexpr std::array probes{0.0,  2.0, -1e6, -1e3, -30.0, -7.0, -3.0, -1.5, -0.6,
                                     -0.1, 0.2, 0.9,  4.5,  9.0,   40.0, 1e3,  1e6};
  using Curve = std::array<double, probes.size()>;

  /// `value * scale + shift` for each column. It is empty while it does nothing.
  struct Diagonal {
    std::vector<double> scales;
    std::vector<double> shifts;
  };
  struct Dense {
    std::shared_ptr<const Constant> weights;
    std::vector<double> biases;  // Empty until one is added.
  };

  void require_width(size_t width);
  void begin_step();
  [[nodiscard]] bool matches_curve(const std::function<double(double)>& function) const;
  void resolve_activation();
  void fold_diagonal();
  void append_scaling(std::span<const double> scales, std::span<const double> shifts);

  size_t width_;
  Diagonal input_;
  std::vector<Dense> hidden_;
  std::optional<Activation> activation_;
  // After the hidden layers, these three act in turn.
  std::optional<Dense> last_;
  Diagonal diagonal_;
  std::optional<Curve> curve_;
  std::string curve_node_;
  std::shared_ptr<char> base_ =
      std::make_shared<char>();  // Identifies all that precedes the curve.
  bool is_classifier_ = false;
  bool is_closed_ = false;
};

}  // namespace mlptrain::onnx_import
