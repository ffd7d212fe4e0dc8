#include "formats/onnx/attachment.hpp"

#include <climits>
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
  if (3 * file.ByteSizeLong() > INT_MAX) {  // The most that an ONNX file can hold.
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
