#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "run/observer.hpp"

namespace mlptrain {

/// The files `step-<N>.h5` in one folder. Any other file there is left alone.
class Checkpoints {
 public:
  explicit Checkpoints(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Reads a file and returns its step, or throws an `InputError`.
  using Load = std::function<size_t(const std::filesystem::path&)>;

  /// Loads the newest that is intact, with a warning for each that is not. Returns false if there
  /// is none at all, and throws if there are only damaged ones: a run never starts over unasked.
  bool load_newest(const Load& load, Observer& observer);

  /// Then removes all but the newest `keep` good ones.
  void save(size_t step, std::string_view bytes, size_t keep);

  /// The last one loaded or saved, or an empty path.
  [[nodiscard]] const std::filesystem::path& newest() const { return newest_; }

 private:
  using ByStep = std::map<size_t, std::filesystem::path, std::greater<>>;

  [[nodiscard]] ByStep list() const;

  std::filesystem::path folder_;
  std::filesystem::path newest_;
};

}  // namespace mlptrain
