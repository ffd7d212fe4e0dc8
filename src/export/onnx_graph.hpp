#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace mlptrain::exporting {

/// Builds a graph as one would write formulas: each call returns the name of the value it adds.
class OnnxGraph {
 public:
  using Type = onnx::TensorProto::DataType;
  using Name = std::string;

  explicit OnnxGraph(onnx::GraphProto& graph) : graph_(graph) {}

  /// Inputs and outputs are `[rows, columns]`, with a dynamic number of rows.
  Name input(const Name& name, Type type, size_t columns, const std::string& description) {
    describe(*graph_.add_input(), name, type, columns, description);
    return name;
  }
  void output(const Name& name, const Name& value, Type type, size_t columns,
              const std::string& description) {
    apply("Identity", {value});
    last_node().set_output(0, name);
    describe(*graph_.add_output(), name, type, columns, description);
  }

  /// A vector, or with `rows` a matrix. `purpose` starts its name.
  template <class Values>
  Name constant(const std::string& purpose, const Values& values, size_t rows = 0) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(fresh_name(purpose));
    if (rows > 0) {
      tensor.add_dims(static_cast<std::int64_t>(rows));
    }
    tensor.add_dims(static_cast<std::int64_t>(rows > 0 ? values.size() / rows : values.size()));
    for (const auto& value : values) {
      append(tensor, value);
    }
    return tensor.name();
  }

  Name apply(const std::string& operation, const std::vector<Name>& inputs) {
    onnx::NodeProto& node = *graph_.add_node();
    node.set_op_type(operation);
    node.set_name(fresh_name(operation));
    node.add_output(node.name());
    for (const Name& input : inputs) {
      node.add_input(input);
    }
    return node.name();
  }
  Name apply(const std::string& operation, const std::vector<Name>& inputs, const char* setting,
             std::int64_t value) {
    Name result = apply(operation, inputs);
    attribute(setting, onnx::AttributeProto::INT).set_i(value);
    return result;
  }
  Name cast(const Name& value, Type type) { return apply("Cast", {value}, "to", type); }

  onnx::NodeProto& last_node() { return *graph_.mutable_node(graph_.node_size() - 1); }
  /// Adds an attribute to the last node.
  onnx::AttributeProto& attribute(const char* name, onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& added = *last_node().add_attribute();
    added.set_name(name);
    added.set_type(type);
    return added;
  }

 private:
  Name fresh_name(const std::string& purpose) { return purpose + std::to_string(uses_[purpose]++); }

  static void describe(onnx::ValueInfoProto& value, const Name& name, Type type, size_t columns,
                       const std::string& description) {
    value.set_name(name);
    value.set_doc_string(description);
    onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    tensor.mutable_shape()->add_dim()->set_dim_param("rows");
    tensor.mutable_shape()->add_dim()->set_dim_value(static_cast<std::int64_t>(columns));
  }

  static void append(onnx::TensorProto& tensor, float value) {
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.add_float_data(value);
  }
  static void append(onnx::TensorProto& tensor, double value) {
    tensor.set_data_type(onnx::TensorProto::DOUBLE);
    tensor.add_double_data(value);
  }
  static void append(onnx::TensorProto& tensor, size_t value) {
    tensor.set_data_type(onnx::TensorProto::INT64);
    tensor.add_int64_data(static_cast<std::int64_t>(value));
  }
  static void append(onnx::TensorProto& tensor, const std::string& value) {
    tensor.set_data_type(onnx::TensorProto::STRING);
    tensor.add_string_data(value);
  }

  onnx::GraphProto& graph_;
  std::map<std::string, size_t> uses_;
};

}  // namespace mlptrain::exporting
