#pragma once

#include <filesystem>

#include "config/sweep.hpp"
#include "mlptrain/version.hpp"
#include "train/loop.hpp"

namespace mlptrain {

/// Which figure of a validation score ranks it. Lower is better.
enum class Criterion {
  rmse,      ///< In the user's units, which is all that format 1 knows, or the share misclassified.
  plain,     ///< `Score::relative_error`, or that share.
  weighted,  ///< The same, with training's weights.
  log_loss,  ///< A classifier's, with those weights.
};
double ranking_score(const Score& validation, Criterion criterion);

/// What decides a place in a ranking. Candidates that differ only in a seed have the same one.
struct Standing {
  Status status = Status::finished;  ///< It has failed only if all its trials have.
  bool has_steps = false;
  size_t rung = 0;
  bool has_failures = false;
  double score = NAN;
  double loss = NAN;  ///< It breaks a tie, and ranks where there are no validation rows.
  size_t first_member = 0;
};

/// The figures of one trial, or of all that one candidate has.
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
  std::optional<size_t> fold;
  std::optional<Score> spread;  ///< Of a candidate's scores, between its folds.
  double ended_at = 0;
  Standing standing;
};

/// What it takes to evaluate a model.
struct ModelCost {
  size_t networks = 0;
  size_t parameters = 0;
  double seconds_per_row = 0;  ///< For one row at a time, on one thread.
};

/// What `tune` has made of its trials.
struct TuneSummary {
  struct Share {
    size_t member = 0;  ///< The candidate's, as in the ranking.
    double weight = 0;
    size_t networks = 0;
  };

  size_t trials = 0;
  size_t folds = 0;
  std::vector<Share> blend;
  ModelCost model;
  ModelCost best;  ///< Of the best single network.
};

/// How a run's last start ended, with the figures of its model. It is kept as `summary.json`.
struct Summary : TrialSummary {
  std::string kernels;
  double waiting = 0;             ///< As in a `Progress`.
  std::optional<TimeSpent> time;  ///< Of rank 0. A sweep or an ensemble of format 1 lacks it.
  std::string written_by = version();
  std::vector<TrialSummary> members;  ///< Every trial of a sweep or an ensemble.
  std::vector<TrialSummary> ranking;  ///< A sweep's candidates, best first.
  bool shows_scores = false;  ///< The ranking's order does not follow from one metric of each row.
  std::optional<TuneSummary> tune;

  /// How many of the ranking the file keeps. `ranking.csv` has them all.
  static constexpr size_t most_ranked = 50;
};

const char* status_name(Status status);
/// Empty for a trial that took all its steps, or is only paused.
const char* reason_for(Ending ending);

std::string encode_summary(const Summary& summary, const std::vector<std::string>& warnings = {});
/// Nothing if there is no such file. Throws an `InputError` if it is damaged.
std::optional<Summary> read_summary(const std::filesystem::path& path);

/// Each output's name, with its inputs' shares.
using Importance = std::vector<std::pair<std::string, std::vector<Metric>>>;

/// A JSON object of `rows`, each metric, and any lists of errors and shares.
std::string encode_score(const Score& score, const Importance& importance = {});

Standing standing_of(const TrialSummary& trial, Criterion criterion);
/// The higher rung comes first, and within it one that has finished, and without a failure. Then
/// the score decides, then the loss, then the index.
bool ranks_above(const TrialSummary& one, const TrialSummary& other);
std::vector<TrialSummary> ranked(std::vector<TrialSummary> trials);

/// A sweep's ranking as rows of cells, under a header.
std::vector<std::vector<std::string>> ranking_table(const Summary& sweep);

}  // namespace mlptrain
