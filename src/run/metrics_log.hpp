#pragma once

#include <filesystem>
#include <optional>

#include "formats/output_file.hpp"
#include "train/loop.hpp"

namespace mlptrain {

/// A run's `metrics.csv`.
class MetricsLog {
 public:
  /// Keeps the rows up to `step`, where the run carries on, so that none is written twice.
  MetricsLog(const std::filesystem::path& path, Loss loss, size_t step);

  void append(const Progress& progress, const std::optional<Score>& validation) const;
  /// Before a checkpoint, so that a power cut leaves no gap behind it.
  void sync() const { file_.sync(); }

 private:
  std::vector<std::string> metrics_;
  Descriptor file_;
};

}  // namespace mlptrain
