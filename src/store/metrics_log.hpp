#pragma once

#include "config/config.hpp"
#include "formats/output_file.hpp"
#include "train/loop.hpp"

namespace mlptrain {

struct MetricsRow {
  size_t trial = 0;
  Progress progress;
  Score validation;  ///< Without metrics if there are no validation rows.

  void serialize(auto& archive) { archive(trial, progress, validation); }
};

/// A run's `metrics.csv`. That of a sweep or an ensemble has a last column for the trial.
class MetricsLog {
 public:
  /// Keeps each trial's rows up to the step where it carries on, so that none is written twice.
  MetricsLog(const std::filesystem::path& path, const Config& config,
             std::span<const TrialState> trials);

  void append(const MetricsRow& row) const;
  /// Before a checkpoint, so that a power cut leaves no gap behind it.
  void sync() const { file_.sync(); }

 private:
  [[nodiscard]] const std::filesystem::path& rewind(const std::filesystem::path& path,
                                                    std::span<const TrialState> trials) const;

  std::vector<std::string> metrics_;
  bool has_members_;
  FileDescriptor file_;
};

}  // namespace mlptrain
