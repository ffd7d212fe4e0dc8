#pragma once

#include <onnx/onnx_pb.h>

#include <optional>

#include "model/blend.hpp"

/// Our own graphs for ensembles, categories, bins and logarithms are no plain chain of layers, and
/// none has the intervals. So they carry their `model.h5` along, among the training information,
/// which runtimes pass over.
namespace mlptrain::onnx_import {

/// Once the graph is complete. It does nothing if the file would then be too large.
void attach_model(onnx::ModelProto& file, const Blend& blend);
/// Nothing if there is none, or if the graph has been edited since.
std::optional<Blend> attached_model(const onnx::ModelProto& file, const std::string& name);

}  // namespace mlptrain::onnx_import
