#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <map>

#include "formats/model_file.hpp"
#include "store/folder.hpp"
#include "store/logger.hpp"

namespace mlptrain {

/// The files `step-<N>.h5` in one folder. Any other file there is left alone.
class Checkpoints {
 public:
  /// The run must have been claimed, and must outlive this object.
  explicit Checkpoints(const RunFolder& run) : run_(run), folder_(run.checkpoints()) {}

  /// Loads the newest that is intact, with a warning for each that is not. Returns nothing if there
  /// is none at all, and throws if there are only damaged ones: a run never starts over unasked.
  std::optional<Checkpoint> load_newest(Logger& logger);

  /// Returns at once, unless the one before is still being written. Another thread calls `encode`,
  /// writes the file, and then removes all but the newest `keep` good ones.
  void save(size_t step, std::function<std::string()> encode, size_t keep);
  [[nodiscard]] bool has_failed() const { return failed_; }
  /// Waits for that thread, and throws what it threw.
  void finish();

  /// The last one loaded or saved, or an empty path. Ask it after `finish`.
  [[nodiscard]] const std::filesystem::path& newest() const { return newest_; }

 private:
  using ByStep = std::map<size_t, std::filesystem::path, std::greater<>>;

  [[nodiscard]] ByStep list() const;
  void write(size_t step, std::string_view bytes, size_t keep);

  const RunFolder& run_;
  std::filesystem::path folder_;
  std::filesystem::path newest_;
  std::atomic<bool> failed_ = false;
  std::future<void> writing_;
};

}  // namespace mlptrain
