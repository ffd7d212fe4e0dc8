#include "formats/onnx/graph_walk.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/text.hpp"

namespace mlptrain::onnx_import {
namespace {

const std::map<std::string, double (*)(double, double)> binary_operators{
    {"Add", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"Pow", [](double a, double b) { return std::pow(a, b); }},
    {"Max", [](double a, double b) { return std::max(a, b); }},
    {"Min", [](double a, double b) { return std::min(a, b); }},
    {"PRelu", [](double a, double b) { return a > 0 ? a : a * b; }}};

const std::map<std::string, double (*)(double)> unary_operators{
    {"Relu", [](double x) { return std::max(x, 0.0); }},
    {"Tanh", [](double x) { return std::tanh(x); }},
    {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"Erf", [](double x) { return std::erf(x); }},
    {"Erfc", [](double x) { return std::erfc(x); }},
    {"Neg", [](double x) { return -x; }}};

}  // namespace

GraphWalk::Value GraphWalk::attempt(const std::string& node, const std::function<Value()>& work) {
  try {
    return work();
  } catch (const Chain::BadCurve& fault) {
    return Refusal{fault.node, fault.cause};
  } catch (const Unsupported& fault) {
    return Refusal{node, fault.cause};
  }
}

GraphWalk::GraphWalk(const onnx::GraphProto& graph, std::filesystem::path folder)
    : folder_(std::move(folder)) {
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    values_[tensor.name()] = attempt("the tensor " + quote(tensor.name()),
                                     [&] { return read_constant(tensor, folder_); });
  }
  add_inputs(graph);
  for (const onnx::NodeProto& node : graph.node()) {
    node_ = &node;
    const std::string name =
        node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
    node_name_ = fmt::format("the {} node {}", quote(node.op_type()), quote(name));
    const Value result = attempt(node_name_, [&] { return visit(); });
    for (const std::string& output : node.output()) {
      values_[output] = result;
    }
  }
}

void GraphWalk::add_inputs(const onnx::GraphProto& graph) {
  bool is_first = true;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (values_.contains(input.name())) {
      continue;
    }
    const auto& axes = input.type().tensor_type().shape().dim();
    double width = axes.empty() ? 0 : 1;
    for (int axis = axes.size() > 1 ? 1 : 0; axis < axes.size(); ++axis) {
      width *= static_cast<double>(std::max<std::int64_t>(0, axes[axis].dim_value()));
    }
    const bool fits = width <= most_columns;
    values_[input.name()] = std::exchange(is_first, false) && fits
                                ? Value(Chain(static_cast<size_t>(width)))
                                : Refusal{"the input " + quote(input.name()),
                                          fits ? "is a second one" : "has too many columns"};
  }
}

const GraphWalk::Value& GraphWalk::value(const std::string& name) const {
  static const Value absent = Refusal{"a node", "takes a value that no earlier one gives"};
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : absent;
}

const Constant& GraphWalk::weights(int index) const {
  const auto* constant = input<Constant>(index);
  if (constant == nullptr || constant->values.empty()) {
    throw Unsupported{"has weights that are not stored in the file"};
  }
  return *constant;
}

const onnx::AttributeProto* GraphWalk::find_attribute(const char* name) const {
  const auto found = std::find_if(node_->attribute().begin(), node_->attribute().end(),
                                  [&](const auto& one) { return one.name() == name; });
  return found != node_->attribute().end() ? &*found : nullptr;
}

Constant GraphWalk::attribute(const char* name, std::vector<double> usual) const {
  const onnx::AttributeProto* found = find_attribute(name);
  return found != nullptr ? read_constant(*found, folder_)
                          : Constant{{usual.size()}, std::move(usual)};
}

double GraphWalk::number(const char* name, double usual) const {
  const std::vector<double> values = attribute(name, {}).values;
  return values.empty() ? usual : values[0];
}

void GraphWalk::note_labels(const Constant& labels) {
  labels_ = labels.words;
  for (const double label : labels.values) {
    labels_.push_back(fmt::to_string(label));
  }
}

GraphWalk::Value GraphWalk::visit() {
  const std::string& kind = node_->op_type();
  if (kind == "Constant" && node_->attribute_size() > 0) {
    return read_constant(node_->attribute(0), folder_);
  }
  if (kind == "Equal" && node_->input_size() == 2 && node_->input(0) == node_->input(1)) {
    return IsNumber();
  }
  if (kind == "Where" && node_->input_size() == 3 && input<IsNumber>(0) != nullptr) {
    return value(node_->input(1));
  }
  for (int i = 0; i < node_->input_size(); ++i) {
    if (const auto* refusal = input<Refusal>(i); refusal != nullptr && !node_->input(i).empty()) {
      return *refusal;
    }
  }
  if (kind == "Shape" || (input<Chain>(0) == nullptr && input<Chain>(1) == nullptr &&
                          (input<Shape>(0) != nullptr || input<Shape>(1) != nullptr))) {
    return Shape();
  }
  if (input<Label>(0) != nullptr || input<Label>(1) != nullptr) {
    if ((kind == "ArrayFeatureExtractor" || kind == "Gather") && input<Constant>(0) != nullptr) {
      note_labels(*input<Constant>(0));
    }
    return Label();
  }
  if (const auto binary = binary_operators.find(kind);
      binary != binary_operators.end() && node_->input_size() == 2) {
    return visit_binary(binary->second);
  }
  if (const auto* chain = input<Chain>(0)) {
    return visit_layer(*chain);
  }
  if (const auto* constant = input<Constant>(0)) {
    return visit_constant(*constant);
  }
  throw Unsupported{"is not part of a dense network"};
}

GraphWalk::Value GraphWalk::visit_constant(const Constant& first) {
  const std::string& kind = node_->op_type();
  if (kind == "Transpose") {
    return attribute("perm", {1, 0}).values == std::vector{0.0, 1.0} ? first : first.transposed();
  }
  if (kind == "Sqrt" && first.values.size() == 1) {
    return Constant{first.shape, {std::sqrt(first.values[0])}};
  }
  if (kind == "Identity" || kind == "Cast" || kind == "CastLike" ||
      (first.values.size() == 1 &&
       (kind == "Unsqueeze" || kind == "Squeeze" || kind == "Reshape"))) {
    return first;
  }
  throw Unsupported{"is not part of a dense network"};
}

GraphWalk::Value GraphWalk::visit_binary(const Function& function) {
  const bool is_left = input<Chain>(0) != nullptr;
  if (!is_left && input<Chain>(1) == nullptr) {
    throw Unsupported{"computes its weights, which must be stored"};
  }
  Chain chain = *input<Chain>(is_left ? 0 : 1);
  if (const auto* other = input<Chain>(1); is_left && other != nullptr) {
    chain.combine(*other, function, node_name_);
    return chain;
  }
  const Constant& operand = weights(is_left ? 1 : 0);
  const auto apply = [&](double x, double fixed) {
    return is_left ? function(x, fixed) : function(fixed, x);
  };
  const std::string& kind = node_->op_type();
  const bool shifts = kind == "Add" || kind == "Sub";
  const bool is_linear = shifts || kind == "Mul" || (kind == "Div" && is_left);
  // A lone factor may be part of an activation, which must keep its base.
  if (operand.values.size() == 1 && !(shifts && chain.is_one_plain_column())) {
    chain.map([&](double x) { return apply(x, operand.values[0]); }, node_name_);
    return chain;
  }
  if (!is_linear || (!operand.shape.empty() && operand.shape.back() != operand.values.size())) {
    throw Unsupported{"does not treat every unit alike"};
  }
  std::vector<double> results(operand.values.size());
  std::ranges::transform(operand.values, results.begin(),
                         [&](double fixed) { return apply(shifts ? 0 : 1, fixed); });
  shifts ? chain.rescale(std::array{apply(1, 0)}, results)
         : chain.rescale(results, std::array{0.0});
  return chain;
}

// Empty if the node is no function of each element.
std::function<double(double)> GraphWalk::elementwise() const {
  const std::string& kind = node_->op_type();
  if (const auto unary = unary_operators.find(kind); unary != unary_operators.end()) {
    return unary->second;
  }
  if (kind == "LeakyRelu") {
    return [slope = number("alpha", leaky_slope)](double x) { return x > 0 ? x : slope * x; };
  }
  if (const auto* form = find_attribute("approximate");
      kind == "Gelu" && (form == nullptr || form->s() == "none")) {
    return [](double x) { return activate(Activation::gelu, x).value; };
  }
  if (kind == "Swish" && number("alpha", 1) == 1) {
    return [](double x) { return activate(Activation::silu, x).value; };
  }
  if (kind == "Clip") {
    const double low =
        input<Constant>(1) != nullptr ? weights(1).values[0] : number("min", -HUGE_VAL);
    const double high =
        input<Constant>(2) != nullptr ? weights(2).values[0] : number("max", HUGE_VAL);
    return [=](double x) { return std::min(std::max(x, low), high); };
  }
  return nullptr;
}

Chain GraphWalk::reshaped(Chain chain) const {
  const std::vector<double>& shape = weights(1).values;
  const auto width = static_cast<double>(chain.width());
  const bool keeps_rows = shape.size() == 2 && (shape[1] == width || shape[1] <= 0 || width == 0);
  if (!keeps_rows) {  // scikit-learn ends with one long column.
    chain.flatten();
  }
  return chain;
}

Chain GraphWalk::normalised(Chain chain) const {
  std::vector<double> shifts = weights(3).values;
  std::vector<double> scales = weights(4).values;
  std::ranges::transform(shifts, shifts.begin(), std::negate());
  std::ranges::transform(scales, scales.begin(),
                         [epsilon = number("epsilon", 1e-5)](double variance) {
                           return 1 / std::sqrt(variance + epsilon);
                         });
  chain.rescale(std::array{1.0}, shifts);
  chain.rescale(scales, std::array{0.0});
  chain.rescale(weights(1).values, weights(2).values);
  return chain;
}

GraphWalk::Value GraphWalk::visit_layer(Chain chain) {
  static const std::set<std::string> idle{"Identity", "Dropout", "ZipMap"};
  const std::string& kind = node_->op_type();
  const double axis = number("axis", 1);
  const bool is_along_rows = axis == 1 || axis == -1;
  const double type = number("to", 0);
  if (idle.contains(kind) || (kind == "Flatten" && is_along_rows) ||
      (kind == "Cast" &&
       (type == +onnx::TensorProto::FLOAT || type == +onnx::TensorProto::DOUBLE))) {
    return chain;
  }
  if (kind == "MatMul" || (kind == "Gemm" && number("transA", 0) == 0 && number("alpha", 1) == 1 &&
                           number("beta", 1) == 1)) {
    const Constant turned = weights(1).transposed();
    chain.multiply(number("transB", 0) != 0 ? weights(1) : turned);
    if (node_->input_size() > 2 && !node_->input(2).empty()) {
      chain.rescale(std::array{1.0}, weights(2).values);
    }
  } else if (const std::function<double(double)> function = elementwise()) {
    chain.map(function, node_name_);
  } else if ((kind == "Softmax" || kind == "LogSoftmax") && is_along_rows) {
    chain.softmax();
  } else if (kind == "Concat" && node_->input_size() == 2 && input<Chain>(1) != nullptr &&
             is_along_rows) {
    Chain second = *input<Chain>(1);
    second.join_complement(chain);
    return second;
  } else if (kind == "Scaler") {
    std::vector<double> shifts = attribute("offset", {0}).values;
    std::ranges::transform(shifts, shifts.begin(), std::negate());
    chain.rescale(std::array{1.0}, shifts);
    chain.rescale(attribute("scale", {1}).values, std::array{0.0});
  } else if (kind == "BatchNormalization" && number("training_mode", 0) == 0) {
    return normalised(std::move(chain));
  } else if (kind == "Reshape") {
    return input<Shape>(1) != nullptr ? chain
                                      : reshaped(std::move(chain));  // The next layer checks it.
  } else if (kind == "Squeeze" ||
             (kind == "Gather" && chain.width() == 1 && number("axis", 0) != 0)) {
    chain.flatten();
  } else if (kind == "ArgMax") {
    return Label();
  } else {
    throw Unsupported{"is not part of a dense network"};
  }
  return chain;
}

}  // namespace mlptrain::onnx_import
