#pragma once

#include <filesystem>

#include "formats/model_file.hpp"

namespace mlptrain {

/// A dense network that any tool has saved. Unless it is ours, its inputs are the array "x" and its
/// targets "y". Throws an `InputError` that names any node which a model cannot represent.
ModelFile read_onnx(const std::filesystem::path& path);

}  // namespace mlptrain
