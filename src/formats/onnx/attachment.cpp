#include "formats/onnx/attachment.hpp"

#include "base/checksum.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::onnx_import {
namespace {

std::string attachment_name(const onnx::GraphProto& graph) {
  Checksum checksum;
  checksum.add(graph.SerializeAsString());
  return "mlptrain_model_" + std::to_string(checksum.value());
}

}  // namespace

void attach_model(onnx::ModelProto& file, const Blend& blend) {
  const Model& first = blend.first();
  const bool has_arrays = first.schema.inputs.size() < total_width(first.schema.inputs) ||
                          first.schema.targets.size() < total_width(first.schema.targets);
  if (blend.network_count() == 1 && !first.is_classifier() && !first.bends_inputs() &&
      !first.schema.has_transforms() && !first.schema.has_text() && first.projection.empty() &&
      first.missing == Missing::error && first.schema.has_header && !has_arrays) {
    return;
  }
  onnx::GraphProto& holder = *file.add_training_info()->mutable_initialization();
  holder.set_name(attachment_name(file.graph()));
  onnx::TensorProto& bytes = *holder.add_initializer();
  bytes.set_name("model_file");
  bytes.set_data_type(onnx::TensorProto::UINT8);
  bytes.set_raw_data(encode_model(blend));
  bytes.add_dims(std::ssize(bytes.raw_data()));
}

std::optional<Blend> attached_model(const onnx::ModelProto& file, const std::string& name) {
  for (const onnx::TrainingInfoProto& info : file.training_info()) {
    const onnx::GraphProto& holder = info.initialization();
    if (holder.initializer_size() == 1 && holder.name() == attachment_name(file.graph())) {
      return decode_model(holder.initializer(0).raw_data(), name);
    }
  }
  return std::nullopt;
}

}  // namespace mlptrain::onnx_import
