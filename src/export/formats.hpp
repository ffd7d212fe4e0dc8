#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace mlptrain::exporting {

/// Where each of a model's encoded input columns comes from. Each vector is `[column]`.
struct Encoding {
  std::vector<size_t> sources;     ///< The raw input, from 0.
  std::vector<size_t> categories;  ///< Its one-hot category, from 1, or 0 if it is numeric.
  std::vector<std::string> words;
  std::vector<double> fills;  ///< What stands in for a missing value, or NaN if nothing does.
};

/// The ramps, as one list for each of their fields.
struct RampLists {
  std::vector<size_t> columns;  ///< From `first_index`.
  std::vector<double> centres;
  std::vector<double> widths;
};
RampLists ramp_lists(const Model& model, size_t first_index);

Encoding encoding_of(const Model& model);

/// For each member and layer: `weights[input][output]`, and then `biases[output]`. In this order a
/// compiler can vectorise the forward pass without reordering a sum.
std::vector<float> parameters_by_input(const Model& model);

/// What each format's function gives. They write nothing: the path only names the function, and
/// the place of an error.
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
