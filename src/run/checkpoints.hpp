#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "formats/model_file.hpp"
#include "run/observer.hpp"

namespace mlptrain {

/// The files `step-<N>.h5` in one folder. Any other file there is left alone.
class Checkpoints {
 public:
  explicit Checkpoints(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The newest that is intact, with a warning for each that is not. Nothing if there is none at
  /// all, and an `InputError` if there are only damaged ones: a run never starts over unasked.
  std::optional<ModelFile> load_newest(Observer& observer);

  /// Then removes all but the newest `keep` good ones.
  void save(const Model& model, const TrainingState& state, size_t keep);

  /// The last one loaded or saved, or an empty path.
  [[nodiscard]] const std::filesystem::path& newest() const { return newest_; }

 private:
  using ByStep = std::map<size_t, std::filesystem::path, std::greater<>>;

  [[nodiscard]] ByStep list() const;

  std::filesystem::path folder_;
  std::filesystem::path newest_;
};

}  // namespace mlptrain
