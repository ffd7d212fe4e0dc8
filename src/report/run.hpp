#pragma once

#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>
#include "model/score.hpp"
#include "report/diagnostics.hpp"

namespace mlptrain::reporting {

/// Each key with its value as a config would give it.
using SettingTexts = std::map<std::string, std::string>;

/// A row of metrics.csv. What it lacks is NaN.
struct Reading {
  double step = NAN;
  double learning_rate = NAN;
  double train_loss = NAN;
  double validation_loss = NAN;
  double validation_rmse = NAN;
  double validation_accuracy = NAN;
};

/// How one training went: a run's, or that of a member of a sweep or ensemble.
struct Outcome {
  std::string name;
  std::string status;
  std::string reason;
  SettingTexts settings;
  size_t steps = 0;
  size_t best_step = 0;  ///< Above 0 if the model has the weights of that step.
  double seconds = NAN;
  double train_loss = NAN;
  Score validation;
  std::vector<Reading> readings;

  /// NaN if there is no such validation score.
  [[nodiscard]] double score(const std::string& metric) const;
  /// Lower is better.
  [[nodiscard]] double error() const;
};

struct Phase {
  std::string name;
  double seconds;
};

/// What a report knows of a run's folder. A job's own outcome is that of its best member.
struct Run : Outcome {
  std::string data;  ///< Equal for runs on the same rows.
  std::string backend;
  size_t ranks = 0;
  size_t threads = 0;
  size_t batch_size = 0;
  double communication_share = 0;
  std::vector<Phase> phases;
  bool is_sweep = false;
  size_t member_count = 0;
  size_t failed_members = 0;
  std::vector<Outcome> members;  ///< The first of them, and in a sweep the best.
  Diagnostics diagnostics;
};

/// The keys that have one value in all of them.
SettingTexts common_settings(std::span<const Outcome> outcomes);

}  // namespace mlptrain::reporting
