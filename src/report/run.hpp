#pragma once

#include <cmath>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>
#include "report/diagnostics.hpp"

namespace mlptrain::reporting {

/// Each key with its value as a config would give it.
using SettingTexts = std::map<std::string, std::string>;

/// A row of metrics.csv. What it lacks is NaN.
struct HistoryRow {
  double step = NAN;
  double learning_rate = NAN;
  double train_loss = NAN;
  double validation_loss = NAN;
  double validation_rmse = NAN;
  double validation_accuracy = NAN;
};

/// How one training went: a run's, or that of a member of a sweep or ensemble.
struct TrialResult : TrialSummary {
  std::string name;
  bool has_summary = false;  ///< Otherwise it is still running, or was killed.
  SettingTexts settings;
  std::vector<HistoryRow> history;

  /// Of the validation rows, with those in the user's units first.
  [[nodiscard]] std::vector<Metric> metrics() const;
  [[nodiscard]] const char* status_text() const {
    return has_summary ? status_name(status) : "unfinished";
  }
  /// NaN if there is no such validation score.
  [[nodiscard]] double score(const std::string& metric) const;
  /// Lower is better.
  [[nodiscard]] double error() const;
};

struct Phase {
  std::string name;
  double seconds;
};

/// What a report knows of a run's folder. A sweep's own figures are those of its best candidate.
struct Run : TrialResult {
  std::set<Fingerprint> data;
  double communication_share = 0;
  std::vector<Phase> phases;
  bool is_sweep = false;
  size_t member_count = 0;
  size_t failed_members = 0;
  std::vector<TrialResult> members;  ///< The first of them, and in a sweep the best.
  std::vector<TrialSummary> trials;  ///< All of a search's.
  std::optional<TuneSummary> tune;
  Diagnostics diagnostics;
};

/// The keys that have one value in all of them.
SettingTexts common_settings(std::span<const TrialResult> trials);

inline constexpr const char* diagnostics_name = "diagnostics.json";

std::string encode_diagnostics(const Diagnostics& diagnostics);

/// Adds the curves of the folder's metrics.csv to these values.
Run make_run(const std::filesystem::path& folder, const Record& record,
             const std::optional<Summary>& summary, Diagnostics diagnostics);

/// The run may still be going on. Throws an `InputError` if this is no run, or a file is damaged.
Run read_run(const std::filesystem::path& folder);

}  // namespace mlptrain::reporting
