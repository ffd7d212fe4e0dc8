#pragma once

#include <filesystem>
#include <optional>

#include "formats/output_file.hpp"
#include "train/loop.hpp"

namespace mlptrain {

/// A run's `metrics.csv`. That of a job has a last column for the member.
class MetricsLog {
 public:
  /// Keeps each model's rows up to the step where it carries on, so that none is written twice.
  MetricsLog(const std::filesystem::path& path, Loss loss, std::span<const size_t> steps,
             bool for_job);

  void append(const Progress& progress, const std::optional<Score>& validation,
              size_t member = 0) const;
  /// Before a checkpoint, so that a power cut leaves no gap behind it.
  void sync() const { file_.sync(); }

 private:
  [[nodiscard]] const std::filesystem::path& rewind(const std::filesystem::path& path,
                                                    std::span<const size_t> steps) const;

  std::vector<std::string> metrics_;
  bool for_job_;
  Descriptor file_;
};

}  // namespace mlptrain
