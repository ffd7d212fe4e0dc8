#pragma once

#include <filesystem>
#include <string>

#include "model/model.hpp"

/// One function for each format. They write nothing: the path only names the function, and
/// the place of an error.
namespace mlptrain::exporting {

struct Export {
  std::string bytes;
  std::string function;  ///< Empty unless the bytes are source code.
};

Export c_source(const Model& model, const std::filesystem::path& path);
Export fortran_module(const Model& model, const std::filesystem::path& path);
Export matlab_function(const Model& model, const std::filesystem::path& path);

/// These two throw an `InputError` in a build without their library.
Export mat_file(const Model& model, const std::filesystem::path& path);
Export onnx_file(const Model& model, const std::filesystem::path& path);

}  // namespace mlptrain::exporting
