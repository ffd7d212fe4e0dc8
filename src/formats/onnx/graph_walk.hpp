#pragma once

#include <map>
#include <variant>

#include "formats/onnx/chain.hpp"

namespace mlptrain::onnx_import {

/// Follows a graph node by node. A node that cannot be represented is a fault only if an output
/// depends on it, so it becomes a value too.
class GraphWalk {
 public:
  /// A classifier's choice, in whatever form. Its probabilities say all that it does.
  struct Label {};
  /// A value's comparison with itself, by which our own graphs find missing inputs.
  struct IsNumber {};
  /// What is computed from a value's shape, as for `x.view(x.size(0), -1)`.
  struct Shape {};
  struct Refusal {
    std::string node;
    std::string cause;
  };
  using Value = std::variant<Refusal, Constant, Chain, Label, IsNumber, Shape>;

  /// `folder` has any files of weights.
  GraphWalk(const onnx::GraphProto& graph, std::filesystem::path folder);

  [[nodiscard]] const Value& value(const std::string& name) const;
  /// Empty unless the graph names its classes.
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }

  /// The value of `work`, or the refusal that it throws.
  static Value attempt(const std::string& node, const std::function<Value()>& work);

 private:
  using Function = std::function<double(double, double)>;

  void add_inputs(const onnx::GraphProto& graph);
  Value visit();
  Value visit_constant(const Constant& first);
  Value visit_layer(Chain chain);
  Value visit_binary(const Function& function);
  [[nodiscard]] Chain reshaped(Chain chain) const;
  [[nodiscard]] Chain normalised(Chain chain) const;
  [[nodiscard]] std::function<double(double)> elementwise() const;
  void note_labels(const Constant& labels);

  // Of the present node.
  template <class Kind>
  [[nodiscard]] const Kind* input(int index) const {
    return index < node_->input_size() ? std::get_if<Kind>(&value(node_->input(index))) : nullptr;
  }
  [[nodiscard]] const Constant& weights(int index) const;
  [[nodiscard]] const onnx::AttributeProto* find_attribute(const char* name) const;
  [[nodiscard]] Constant attribute(const char* name, std::vector<double> usual) const;
  [[nodiscard]] double number(const char* name, double usual) const;

  std::filesystem::path folder_;
  std::map<std::string, Value> values_;
  std::vector<std::string> labels_;
  const onnx::NodeProto* node_ = nullptr;
  std::string node_name_;
};

}  // namespace mlptrain::onnx_import
