#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "model/blend.hpp"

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
RampLists ramp_lists(std::span<const Ramp> ramps, size_t first_index);

Encoding encoding_of(const Model& model);

/// For each column of these variables: 0 without a transform, -1 for the logarithm, and for the
/// signed form its width. It is empty if no column has one.
std::vector<double> transform_codes(const Variables& variables);

/// In C and Fortran, layers are padded with zeros to whole blocks of units. Compilers vectorise a
/// loop at -O2 only if they know that it leaves no remainder.
inline constexpr size_t block_units = 8;
NetworkSpec padded(const NetworkSpec& spec);

/// A blend as flat tables, for C and Fortran. Its models are their "submodels".
struct FlatBlend {
  // One value for each model.
  std::vector<double> member_weights;  ///< Of each of its networks in the mean.
  std::vector<double> inverse_clips;   ///< 0 where it does not clip.
  std::vector<size_t> member_counts;
  std::vector<size_t> layer_counts;
  std::vector<size_t> activations;
  // Where each model's part of a table begins, and then where the table ends.
  std::vector<size_t> ramp_starts{0};
  std::vector<size_t> parameter_starts{0};

  // The models' lists, one after the other.
  std::vector<size_t> blocks;  ///< In each width. Each list is padded with zeros to the longest.
  std::vector<float> fits;     ///< Its activation's `OddRational<7>`, or zeros for a rectifier.
  std::vector<double> fills;
  std::vector<double> offsets;
  std::vector<double> scales;
  std::vector<double> output_offsets;
  std::vector<double> output_scales;
  std::vector<double> centres;
  std::vector<double> components;
  std::vector<Ramp> ramps;
  /// For each member and layer: `weights[input][output]`, and then `biases[output]`. In this order
  /// a compiler can vectorise the forward pass without reordering a sum.
  std::vector<float> parameters;
};
FlatBlend flatten(const Blend& blend);

/// The largest value that `size` gives for a model's network.
size_t largest(const Blend& blend, const auto& size) {
  size_t most = 0;
  for (const Model& model : blend.models) {
    most = std::max<size_t>(most, std::invoke(size, model.network.spec));
  }
  return most;
}
inline size_t most_layers(const Blend& blend) {
  return largest(blend, [](const NetworkSpec& spec) { return spec.layers().size(); });
}

/// What each format's function gives. They write nothing: the path only names the function, and
/// the place of an error.
struct Export {
  std::string bytes;
  std::string function;  ///< Empty unless the bytes are source code.
};

Export c_source(const Blend& blend, const std::filesystem::path& path);
Export fortran_module(const Blend& blend, const std::filesystem::path& path);
Export matlab_function(const Blend& blend, const std::filesystem::path& path);

/// These two throw an `InputError` in a build without their library.
Export mat_file(const Blend& blend, const std::filesystem::path& path);
Export onnx_file(const Blend& blend, const std::filesystem::path& path);

}  // namespace mlptrain::exporting
