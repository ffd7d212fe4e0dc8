#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/range.hpp"

namespace mlptrain::onnx_import {

/// Why a node cannot be represented, as the end of a sentence about it.
struct Unsupported {
  std::string cause;
};

/// A tensor whose values are in the file, or in one beside it.
struct Constant {
  std::vector<size_t> shape;
  std::vector<double> values;
  std::vector<std::string> words;  ///< In place of values.

  /// Throws `Unsupported` unless it is a matrix.
  [[nodiscard]] Constant transposed() const;
};

/// Throws `Unsupported`, or an `InputError` if the file beside it is missing.
Constant read_constant(const onnx::TensorProto& tensor, const std::filesystem::path& folder);
/// A tensor, a number or a list.
Constant read_constant(const onnx::AttributeProto& attribute, const std::filesystem::path& folder);

}  // namespace mlptrain::onnx_import
