#pragma once

#include <filesystem>
#include <optional>

#include "mlptrain/error.hpp"
#include "model/blend.hpp"
#include "train/state.hpp"

/// Models and checkpoints in HDF5. docs/formats.md gives the layout.
namespace mlptrain {

/// Of checkpoints and `run.json`, and the newest that any file may have.
inline constexpr std::int64_t format_version = 2;

/// The file is sound, but a later mlptrain wrote it.
struct NewerFormatError : InputError {
  using InputError::InputError;
};

struct Checkpoint {
  size_t steps = 0;  ///< All that the study's trials have taken. It only grows, and names the file.
  std::vector<TrialState> trials;
  /// A plain run's, with its last parameters, so that the checkpoint also opens as a model.
  std::optional<Model> model;
};

struct ModelFile {
  std::int64_t version = format_version;  ///< 0 for ONNX.
  Blend blend;
  std::optional<size_t> step;  ///< If the file is a checkpoint.
  /// A graph from another tool has none for its columns, and perhaps none for its classes.
  bool has_names = true;
  bool has_labels = true;
};

std::string encode_model(const Blend& blend);
std::string encode_checkpoint(Checkpoint checkpoint);

/// Of any format version up to ours. Throws an `InputError` unless every value is as it was
/// written.
Checkpoint read_checkpoint(const std::filesystem::path& path);

/// The model in the bytes of such a file. Errors speak of `name`.
Blend decode_model(std::string_view bytes, const std::string& name);

bool is_onnx_file(const std::filesystem::path& path);
/// Whether this is an ONNX file, or one in HDF5 that claims to be a model or checkpoint.
bool is_model_file(const std::filesystem::path& path);
/// A run's folder stands for its model, and ONNX is read too. Throws an `InputError` unless every
/// value is as it was written.
ModelFile read_model_file(const std::filesystem::path& path);
/// Only the `/layers` datasets, from a file that any tool may have written.
Network read_network(const std::filesystem::path& path);

}  // namespace mlptrain
