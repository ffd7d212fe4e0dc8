#include "export/formats.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

#ifndef MLPTRAIN_WITHOUT_ONNX

#include <fmt/ranges.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <numbers>

#include "export/onnx_graph.hpp"
#include "formats/onnx/attachment.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/version.hpp"

namespace mlptrain::exporting {
namespace {

using Name = OnnxGraph::Name;
using Tensor = onnx::TensorProto;

std::string joined_lines(const std::vector<std::string>& names) {
  return as_utf8(fmt::to_string(fmt::join(names, "\n")));
}

// A word's place among the categories, from 1. It is 0 for any other word, and NaN for none.
Name number_of_word(OnnxGraph& graph, const Name& word, const Variable& input) {
  const Name number = graph.apply("LabelEncoder", {word});
  graph.last_node().set_domain("ai.onnx.ml");
  graph.attribute("default_float", onnx::AttributeProto::FLOAT).set_f(0);
  onnx::AttributeProto& keys = graph.attribute("keys_strings", onnx::AttributeProto::STRINGS);
  onnx::AttributeProto& values = graph.attribute("values_floats", onnx::AttributeProto::FLOATS);
  for (size_t i = 0; i <= input.categories.size(); ++i) {
    keys.add_strings(i == 0 ? "" : input.categories[i - 1]);
    values.add_floats(i == 0 ? NAN : static_cast<float>(i));
  }
  return graph.cast(number, Tensor::DOUBLE);
}

// Declares the inputs, and gives each encoded column the raw value that it comes from.
Name raw_columns(OnnxGraph& graph, const Model& model) {
  Variables numeric;
  Variables texts;
  for (const Variable& input : model.schema.inputs) {
    (input.categories.empty() ? numeric : texts).push_back(input);
  }
  const size_t numeric_width = total_width(numeric);
  std::vector<Name> parts;
  if (!numeric.empty()) {
    parts.push_back(
        graph.input("x", Tensor::DOUBLE, numeric_width, joined_lines(column_names(numeric))));
  }
  if (texts.empty()) {
    return parts.front();
  }

  const Name words =
      graph.input("words", Tensor::STRING, texts.size(), joined_lines(names_of(texts)));
  for (size_t i = 0; i < texts.size(); ++i) {
    const Name word =
        graph.apply("Gather", {words, graph.constant("column", std::vector{i})}, "axis", 1);
    parts.push_back(number_of_word(graph, word, texts[i]));
  }
  std::vector<size_t> sources;
  size_t next_number = 0;
  size_t last_text = numeric_width - 1;
  for (const size_t category : encoding_of(model).categories) {
    last_text += category == 1 ? 1 : 0;
    sources.push_back(category == 0 ? next_number++ : last_text);
  }
  const Name joined = graph.apply("Concat", parts, "axis", 1);
  return graph.apply("Gather", {joined, graph.constant("sources", sources)}, "axis", 1);
}

// Older runtimes have no IsNaN for doubles.
Name is_number(OnnxGraph& graph, const Name& value) {
  return graph.apply("Equal", {value, value});
}

Name encoded_columns(OnnxGraph& graph, const Model& model, const Name& raw) {
  const Encoding encoding = encoding_of(model);
  Name values = raw;
  if (model.schema.has_text()) {
    const Name categories = graph.constant(
        "categories", std::vector<double>(encoding.categories.begin(), encoding.categories.end()));
    const Name one_hot = graph.cast(graph.apply("Equal", {raw, categories}), Tensor::DOUBLE);
    values = graph.apply("Where", {graph.cast(categories, Tensor::BOOL), one_hot, raw});
  }
  if (model.schema.has_text() || model.missing == Missing::mean) {
    const Name is_present = is_number(graph, raw);
    values = graph.apply("Where", {is_present, values, graph.constant("fill", encoding.fills)});
  }
  return values;
}

// Chooses column by column between the values, and what they give for each kind of transform.
Name by_transform(OnnxGraph& graph, const Transforms& transforms, const Name& values,
                  const std::function<Name(Transform::Kind, const Name& widths)>& function) {
  Name result = values;
  for (const Transform::Kind kind : {Transform::log, Transform::signed_log}) {
    std::vector<double> marks;
    std::vector<double> widths;
    for (const Transform& transform : transforms.columns) {
      marks.push_back(transform.kind == kind ? 1 : 0);
      widths.push_back(transform.width);
    }
    if (std::ranges::count(marks, 1) > 0) {
      const Name is_chosen = graph.cast(graph.constant("has_log", marks), Tensor::BOOL);
      const Name own =
          function(kind, kind == Transform::log ? "" : graph.constant("width", widths));
      result = graph.apply("Where", {is_chosen, own, result});
    }
  }
  return result;
}

// Runtimes have no Asinh or Sinh for doubles.
Name take_logarithms(OnnxGraph& graph, const Model& model, const Name& raw) {
  const auto logarithm = [&](Transform::Kind kind, const Name& widths) {
    if (kind == Transform::log) {
      return graph.apply("Log", {raw});
    }
    const Name size = graph.apply("Abs", {graph.apply("Div", {raw, widths})});
    const Name sum = graph.apply(
        "Add", {graph.apply("Mul", {size, size}), graph.constant("one", std::vector{1.0})});
    const Name result =
        graph.apply("Log", {graph.apply("Add", {size, graph.apply("Sqrt", {sum})})});
    return graph.apply("Mul", {result, graph.apply("Sign", {raw})});
  };
  return by_transform(graph, encoded_transforms(model.schema.inputs), raw, logarithm);
}

Name undo_logarithms(OnnxGraph& graph, const Model& model, const Name& outputs) {
  const auto inverse = [&](Transform::Kind kind, const Name& widths) {
    Name rising = graph.apply("Exp", {outputs});
    if (kind == Transform::log) {
      return rising;
    }
    const Name twice =
        graph.apply("Sub", {rising, graph.apply("Exp", {graph.apply("Neg", {outputs})})});
    return graph.apply(
        "Mul", {graph.apply("Mul", {twice, widths}), graph.constant("half", std::vector{0.5})});
  };
  return by_transform(graph, transforms_of(model.schema.targets), outputs, inverse);
}

// For each row: 0, or NaN if an input has no logarithm, which must not pass for a missing value.
Name mark_undefined(OnnxGraph& graph, const Model& model, const Name& raw) {
  std::vector<double> floors;
  for (const Transform& transform : encoded_transforms(model.schema.inputs).columns) {
    floors.push_back(transform.kind == Transform::log ? DBL_MIN : -HUGE_VAL);
  }
  const Name is_low = graph.apply("Less", {raw, graph.constant("floor", floors)});
  const Name marks = graph.apply("Where", {is_low, graph.constant("nan", std::vector{NAN}),
                                           graph.constant("zero", std::vector{0.0F})});
  return graph.apply("ReduceSum", {marks, graph.constant("axis", std::vector<size_t>{1})});
}

// values / sqrt(1 + (values / bound)^2)
Name clipped(OnnxGraph& graph, const Name& values, double bound) {
  const Name ratio = graph.apply("Div", {values, graph.constant("bound", std::vector{bound})});
  const Name square = graph.apply("Mul", {ratio, ratio});
  const Name sum = graph.apply("Add", {square, graph.constant("one", std::vector{1.0})});
  return graph.apply("Div", {values, graph.apply("Sqrt", {sum})});
}

Name ramps_of(OnnxGraph& graph, const Model& model, const Name& encoded) {
  const RampLists ramps = ramp_lists(model.ramps, 0);
  Name values =
      graph.apply("Gather", {encoded, graph.constant("ramp_columns", ramps.columns)}, "axis", 1);
  values = graph.apply("Sub", {values, graph.constant("ramp_centres", ramps.centres)});
  values =
      clipped(graph, graph.apply("Div", {values, graph.constant("ramp_widths", ramps.widths)}), 1);
  return graph.apply("Mul", {values, graph.constant("ramp_height", std::vector{Ramp::height})});
}

Name scaled_columns(OnnxGraph& graph, const Model& model, const Name& raw) {
  const Name encoded = encoded_columns(graph, model, raw);
  Name values =
      graph.apply("Sub", {encoded, graph.constant("offset", model.input_scaling.offsets)});
  values = graph.apply("Div", {values, graph.constant("scale", model.input_scaling.scales)});
  if (model.input_scaling.clip > 0) {
    values = clipped(graph, values, model.input_scaling.clip);
  }
  return model.ramps.empty()
             ? values
             : graph.apply("Concat", {values, ramps_of(graph, model, encoded)}, "axis", 1);
}

Name projected(OnnxGraph& graph, const Model& model, const Name& scaled) {
  if (model.projection.empty()) {
    return scaled;
  }
  const Name centred =
      graph.apply("Sub", {scaled, graph.constant("centre", model.projection.centre)});
  const Name components =
      graph.constant("components", model.projection.matrix, model.network.spec.inputs());
  return graph.apply("Gemm", {centred, components}, "transB", 1);
}

Name activated(OnnxGraph& graph, Activation activation, const Name& sums) {
  switch (activation) {
    case Activation::relu:
      return graph.apply("Relu", {sums});
    case Activation::leaky_relu: {
      Name result = graph.apply("LeakyRelu", {sums});
      graph.attribute("alpha", onnx::AttributeProto::FLOAT).set_f(static_cast<float>(leaky_slope));
      return result;
    }
    case Activation::tanh:
      return graph.apply("Tanh", {sums});
    case Activation::gelu: {
      const Name root = graph.constant("root_of_two", std::vector{std::numbers::sqrt2_v<float>});
      const Name erf = graph.apply("Erf", {graph.apply("Div", {sums, root})});
      const Name raised = graph.apply("Add", {erf, graph.constant("one", std::vector{1.0F})});
      const Name doubled = graph.apply("Mul", {sums, raised});
      return graph.apply("Mul", {doubled, graph.constant("half", std::vector{0.5F})});
    }
    case Activation::silu:
      return graph.apply("Mul", {sums, graph.apply("Sigmoid", {sums})});
  }
  __builtin_unreachable();
}

// Scaled outputs, or probabilities. Like training, it computes in float32.
Name mean_of_members(OnnxGraph& graph, const Model& model, const Name& features) {
  const NetworkSpec& spec = model.network.spec;
  std::vector<Name> member_outputs;
  for (size_t member = 0; member < model.member_count(); ++member) {
    const std::span<const float> parameters = model.parameters_of(member);
    Name values = features;
    for (const Layer& layer : spec.layers()) {
      const Name weight = graph.constant(
          "weight", parameters.subspan(layer.weights_at, layer.weight_count()), layer.outputs);
      const Name bias =
          graph.constant("bias", parameters.subspan(layer.biases_at(), layer.outputs));
      values = graph.apply("Gemm", {values, weight, bias}, "transB", 1);
      if (&layer != &spec.layers().back()) {
        values = activated(graph, spec.activation(), values);
      }
    }
    member_outputs.push_back(model.is_classifier() ? graph.apply("Softmax", {values}, "axis", 1)
                                                   : values);
  }
  return member_outputs.size() > 1 ? graph.apply("Mean", member_outputs) : member_outputs.front();
}

// As transformed targets, or probabilities.
Name outputs_of(OnnxGraph& graph, const Model& model, const Name& features) {
  Name y = graph.cast(mean_of_members(graph, model, features), Tensor::DOUBLE);
  if (!model.is_classifier()) {
    y = graph.apply("Mul", {y, graph.constant("scale", model.target_scaling.scales)});
    y = graph.apply("Add", {y, graph.constant("offset", model.target_scaling.offsets)});
  }
  return y;
}

void build_graph(OnnxGraph& graph, const Blend& blend) {
  const Model& first = blend.first();
  const Name given = raw_columns(graph, first);
  const Name raw = take_logarithms(graph, first, given);
  Name features;
  Name mean;
  for (size_t i = 0; i < blend.models.size(); ++i) {
    const Model& model = blend.models[i];
    features =
        graph.cast(projected(graph, model, scaled_columns(graph, model, raw)), Tensor::FLOAT);
    Name part = outputs_of(graph, model, features);
    if (blend.models.size() > 1) {
      part = graph.apply("Mul", {part, graph.constant("share", std::vector{blend.weights[i]})});
    }
    mean = i > 0 ? graph.apply("Add", {mean, part}) : part;
  }

  // An activation may turn NaN into a number, so rows that lack an input are marked here.
  Name row_sums =
      graph.apply("ReduceSum", {features, graph.constant("axis", std::vector<size_t>{1})});
  if (raw != given) {
    row_sums = graph.apply("Add", {row_sums, mark_undefined(graph, first, given)});
  }
  mean = undo_logarithms(graph, first, mean);
  const Name is_complete = is_number(graph, row_sums);
  const Name y =
      graph.apply("Where", {is_complete, mean, graph.constant("nan", std::vector<double>{NAN})});
  graph.output("y", y, Tensor::DOUBLE, first.network.spec.outputs(),
               joined_lines(first.is_classifier() ? first.schema.classes
                                                  : column_names(first.schema.targets)));
  if (first.is_classifier()) {
    const Name choice = graph.apply("ArgMax", {graph.cast(mean, Tensor::FLOAT)}, "axis", 1);
    const Name label =
        graph.apply("Gather", {graph.constant("classes", first.schema.classes), choice});
    const Name none = graph.constant("no_label", std::vector<std::string>{""});
    graph.output("label", graph.apply("Where", {is_complete, label, none}), Tensor::STRING, 1,
                 "The most probable class");
  }
}

}  // namespace

// The versions are those of ONNX 1.8, whatever the library's own, so that old runtimes read it.
Export onnx_file(const Blend& blend, const std::filesystem::path& path) {
  onnx::ModelProto file;
  file.set_ir_version(7);
  file.add_opset_import()->set_version(13);
  if (blend.first().schema.has_text()) {
    onnx::OperatorSetIdProto& for_words = *file.add_opset_import();
    for_words.set_domain("ai.onnx.ml");
    for_words.set_version(2);
  }
  file.set_producer_name("mlptrain");
  file.set_producer_version(version());
  file.mutable_graph()->set_name(as_utf8(path.stem().string()));
  OnnxGraph graph(*file.mutable_graph());
  build_graph(graph, blend);
  onnx_import::attach_model(file, blend);
  if (file.ByteSizeLong() > INT_MAX) {
    throw InputError(shown(path), "the model is over the 2 GB that an ONNX file can hold",
                     "Export a smaller model, or read model.h5 itself.");
  }
  return {file.SerializeAsString()};
}

}  // namespace mlptrain::exporting

#else

mlptrain::exporting::Export mlptrain::exporting::onnx_file(const Blend& /*blend*/,
                                                           const std::filesystem::path& path) {
  throw InputError(shown(path), "this mlptrain was built without ONNX",
                   "Install ONNX and Protobuf, and build again.");
}

#endif
