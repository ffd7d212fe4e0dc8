#include <fmt/format.h>

#include <sstream>

#include "base/text.hpp"
#include "data/classes.hpp"
#include "formats/byte_stream.hpp"
#include "formats/onnx/attachment.hpp"
#include "formats/onnx/graph_walk.hpp"
#include "formats/onnx/onnx.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

using onnx_import::Chain;
using onnx_import::GraphWalk;

[[noreturn]] void refuse_graph(const std::string& file, const GraphWalk::Refusal& refusal) {
  throw InputError(file, refusal.node + ' ' + refusal.cause,
                   "mlptrain takes one chain of dense layers with one activation, and scaling "
                   "before and after. Export just that part.");
}

// The one output that is not a label, and its description.
std::pair<Model, std::string> model_of(const onnx::GraphProto& graph, const GraphWalk& walk,
                                       const std::string& file) {
  std::optional<std::pair<Model, std::string>> found;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    const std::string name = "the output " + quote(output.name());
    const GraphWalk::Value result = GraphWalk::attempt(name, [&]() -> GraphWalk::Value {
      const GraphWalk::Value& value = walk.value(output.name());
      if (const auto* chain = std::get_if<Chain>(&value)) {
        if (found) {
          throw onnx_import::Unsupported{"is a second one"};
        }
        found = {Chain(*chain).finish(), output.doc_string()};
      }
      return value;
    });
    if (const auto* refusal = std::get_if<GraphWalk::Refusal>(&result)) {
      refuse_graph(file, *refusal);
    }
  }
  if (!found) {
    refuse_graph(file, {"the graph", "gives no values or probabilities"});
  }
  return *found;
}

// Our own files describe an input or output by the names of its columns, one to a line.
std::vector<std::string> names_in_description(const std::string& description, size_t count) {
  std::vector<std::string> names;
  std::istringstream lines(description);
  for (std::string line; std::getline(lines, line);) {
    names.push_back(line);
  }
  return names.size() == count ? names : std::vector<std::string>();
}

Variables variables_of(const std::vector<std::string>& names, const Variable& otherwise) {
  Variables variables(names.size());
  std::ranges::transform(names, variables.begin(), [](const auto& name) { return Variable{name}; });
  return names.empty() ? Variables{otherwise} : variables;
}

// A model has its outputs in our order of the labels, in which "9" comes before "10".
void name_classes(Model& model, const std::vector<std::string>& labels, const std::string& file) {
  const Layer& last = model.network.spec.layers().back();
  Classes classes(last.outputs);
  for (size_t i = 0; i < last.outputs; ++i) {
    if (classes.index_of(labels.empty() ? std::to_string(i) : labels[i]) != i) {
      refuse_graph(file, {"the graph", "has two classes with one label"});
    }
  }
  const std::vector<float> old = model.network.parameters;
  const std::vector<size_t> moves = classes.close();
  for (size_t i = 0; i < moves.size(); ++i) {
    std::copy_n(&old[last.weights_at + i * last.inputs], last.inputs,
                &model.network.parameters[last.weights_at + moves[i] * last.inputs]);
    model.network.parameters[last.biases_at() + moves[i]] = old[last.biases_at() + i];
  }
  model.schema.classes = classes.labels();
}

}  // namespace

ModelFile read_onnx(const std::filesystem::path& path) {
  ByteStream stream(path);
  onnx::ModelProto file;
  if (!file.ParseFromString(stream.read_all()) || file.graph().node_size() == 0 ||
      file.graph().input_size() == 0) {
    throw InputError(stream.name(), "this ONNX file is cut short or damaged", "Copy it again.");
  }
  if (std::optional<Blend> blend = onnx_import::attached_model(file, stream.name())) {
    return {0, std::move(*blend)};
  }
  const GraphWalk walk(file.graph(), path.parent_path());
  auto [model, description] = model_of(file.graph(), walk, stream.name());
  const NetworkSpec& spec = model.network.spec;
  const bool is_ours = file.producer_name() == "mlptrain";
  const auto inputs =
      names_in_description(is_ours ? file.graph().input(0).doc_string() : "", spec.inputs());
  const auto outputs = names_in_description(is_ours ? description : "", spec.outputs());
  Schema& schema = model.schema;
  schema.has_header = !inputs.empty();
  schema.inputs = variables_of(inputs, {"x", spec.inputs()});
  schema.targets =
      model.is_classifier() ? Variables{{"y"}} : variables_of(outputs, {"y", spec.outputs()});
  const bool has_labels = walk.labels().size() == spec.outputs();
  if (model.is_classifier()) {
    name_classes(model, has_labels ? walk.labels() : std::vector<std::string>(), stream.name());
  }
  return {.version = 0, .blend = model, .has_names = schema.has_header, .has_labels = has_labels};
}

}  // namespace mlptrain
