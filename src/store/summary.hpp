#pragma once

#include <filesystem>

#include "config/sweep.hpp"
#include "mlptrain/version.hpp"
#include "train/loop.hpp"

namespace mlptrain {

/// The figures of one trial, or of the ensemble that one candidate's trials make.
struct TrialSummary {
  size_t member = 0;  ///< The trial's index. For an ensemble, that of its best trial.
  Choices choices;    ///< The settings that set it apart.
  Status status = Status::finished;
  std::string reason;  ///< For the user: why it stopped, failed or finished early. Else empty.
  size_t steps = 0;
  double epochs = 0;
  size_t batch_size = 0;
  size_t ranks = 0;
  size_t threads = 0;
  std::string backend;
  double seconds = 0;  ///< Spent on steps, over all starts.
  double train_loss = 0;
  std::optional<Score> validation;
  size_t best_step = 0;  ///< With early stopping, the step whose weights the model has.
};

/// How a run's last start ended, with the figures of its model. It is kept as `summary.json`.
struct Summary : TrialSummary {
  std::string kernels;
  double waiting = 0;             ///< As in a `Progress`.
  std::optional<TimeSpent> time;  ///< Of rank 0. A sweep or an ensemble of format 1 lacks it.
  std::string written_by = version();
  std::vector<TrialSummary> members;  ///< Every trial of a sweep or an ensemble.
  std::vector<TrialSummary> ranking;  ///< A sweep's candidates, best first.

  /// How many of the ranking the file keeps. `ranking.csv` has them all.
  static constexpr size_t most_ranked = 50;
};

const char* status_name(Status status);
/// Empty for a trial that took all its steps, or is only paused.
const char* reason_for(Ending ending);

std::string encode_summary(const Summary& summary, const std::vector<std::string>& warnings = {});
/// Nothing if there is no such file. Throws an `InputError` if it is damaged.
std::optional<Summary> read_summary(const std::filesystem::path& path);

/// A JSON object of `rows` and each metric.
std::string encode_score(const Score& score);

/// Which validation score comes first in a ranking. The other two fall back on the plain one where
/// nothing has a weight.
enum class Criterion {
  plain,           ///< The RMSE or the accuracy, which no choice of scaling can flatter.
  weighted_error,  ///< The same, with training's weights.
  weighted_loss,
};

/// One that has finished comes first. Then the criterion decides, then the loss, then the index.
bool ranks_above(const TrialSummary& one, const TrialSummary& other, Criterion criterion);
std::vector<TrialSummary> ranked(std::vector<TrialSummary> trials, Criterion criterion);

/// A sweep's ranking as rows of cells, under a header.
std::vector<std::vector<std::string>> ranking_table(const Summary& sweep);

}  // namespace mlptrain
