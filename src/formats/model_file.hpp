#pragma once

#include <filesystem>
#include <optional>

#include "mlptrain/error.hpp"
#include "model/model.hpp"
#include "train/state.hpp"

/// Models and checkpoints in HDF5. docs/formats.md gives the layout.
namespace mlptrain {

inline constexpr std::int64_t format_version = 1;

/// The file is sound, but a later mlptrain wrote it.
struct NewerFormatError : InputError {
  using InputError::InputError;
};

/// A checkpoint is a model with the rest of the training state beside it.
struct ModelFile {
  std::int64_t version = format_version;
  Model model;
  std::optional<TrainingState> state;
};

std::string encode_model(const Model& model);
/// The state's parameters stand in for the model's.
std::string encode_checkpoint(const Model& model, const TrainingState& state);

/// Whether this is an HDF5 file that claims to be a model or checkpoint.
bool is_model_file(const std::filesystem::path& path);
/// A run's folder stands for its model. Throws an `InputError` unless every value is as it was
/// written.
ModelFile read_model_file(const std::filesystem::path& path);
/// Only the `/layers` datasets, from a file that any tool may have written.
Network read_network(const std::filesystem::path& path);

}  // namespace mlptrain
