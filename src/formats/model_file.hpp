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
  std::int64_t version = format_version;
  Blend blend;
  std::optional<size_t> step;  ///< If the file is a checkpoint.
};

std::string encode_model(const Blend& blend);
std::string encode_checkpoint(Checkpoint checkpoint);

/// Of any format version up to ours. Throws an `InputError` unless every value is as it was
/// written.
Checkpoint read_checkpoint(const std::filesystem::path& path);

/// Whether this is an HDF5 file that claims to be a model or checkpoint.
bool is_model_file(const std::filesystem::path& path);
/// A run's folder stands for its model. Throws an `InputError` unless every value is as it was
/// written.
ModelFile read_model_file(const std::filesystem::path& path);
/// Only the `/layers` datasets, from a file that any tool may have written.
Network read_network(const std::filesystem::path& path);

}  // namespace mlptrain
