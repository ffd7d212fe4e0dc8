#pragma once

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "model/score.hpp"

namespace mlptrain {

/// How far a trial has come. Every rank has the same counters, apart from the clock.
struct Counters {
  size_t step = 0;
  double seconds = 0;        ///< Spent on steps, over all starts.
  double first_loss = 0;     ///< Of step 0: the yardstick for divergence.
  double reported_loss = 0;  ///< The mean training loss in the last report.
  size_t reported_step = 0;
  double loss_sum = 0;  ///< Over the rows since that report.

  // These count only with early stopping or a plateau schedule.
  double best_loss = HUGE_VAL;  ///< Weighted as training is.
  size_t best_step = 0;
  size_t stale_reports = 0;  ///< Since the best.
  size_t rate_cuts = 0;
};

/// An optimizer's arrays by name. One that is missing is all zeros.
template <class T>
using NamedArrays = std::map<std::string, std::vector<T>>;

/// All that training needs to carry on, in a form that depends on no rank count or back end.
struct TrainingState {
  Counters counters;
  std::vector<float> parameters;
  NamedArrays<float> optimizer;
  NamedArrays<double> optimizer_float64;
  std::vector<float> best_parameters;  ///< With early stopping, those of `best_step`.

  void serialize(auto& archive) {
    archive(counters, parameters, optimizer, optimizer_float64, best_parameters);
  }
};

/// Why a trial or a start ended. Checkpoints hold these numbers.
enum class Ending {
  paused = 0,  ///< It has not ended.
  finished = 1,
  out_of_patience = 2,  ///< It has finished, early.
  out_of_time = 3,      ///< These two end a start, and leave its trials paused.
  interrupted = 4,
  not_finite = 5,
  loss_exploded = 6,
  replicas_differ = 7,
  refused = 8,     ///< It could not start, as for lack of memory.
  no_descent = 9,  ///< With these three it has finished, because its optimizer can go no further.
  singular = 10,
  line_search_failed = 11,
  pruned = 12,  ///< It has finished, because successive halving has dropped it.
};

/// In the order of a ranking.
enum class Status { finished, stopped, failed };

constexpr Status status_of(Ending ending) {
  if (ending == Ending::paused || ending == Ending::out_of_time || ending == Ending::interrupted) {
    return Status::stopped;
  }
  return ending >= Ending::not_finite && ending <= Ending::refused ? Status::failed
                                                                   : Status::finished;
}

/// What a trial is for, in its study.
struct TrialRole {
  size_t candidate = 0;
  size_t repeat =
      0;  ///< Among its candidate's: first through the folds, and then through the seeds.
  size_t rung = 0;
  size_t steps = 0;  ///< That it is to have taken at the end of this rung.
};

/// Where one trial stands. A checkpoint is a list of these.
struct TrialState {
  Ending ending = Ending::paused;
  std::string detail;      ///< Of a failure, for the user: where NaN first showed, or the refusal.
  TrainingState training;  ///< Its arrays are empty before the first step, and after a failure.
  /// It has finished, and its optimizer's state and perhaps its weights were dropped to save room.
  bool is_trimmed = false;
  size_t result_step = 0;  ///< The step whose weights are the result: the last or the best.
  Score validation;        ///< Of those weights. It has no metrics if they were not scored.
  Score ensemble;          ///< On a fold's first member: that of all its members together.
  size_t ranks = 0;
  size_t threads = 0;
  std::string backend;
  std::string kernels;
  TrialRole role;
  double ended_at = 0;  ///< In seconds of the whole run.

  [[nodiscard]] Status status() const { return status_of(ending); }
  [[nodiscard]] const std::vector<float>& result() const {
    return result_step == training.counters.step || training.best_parameters.empty()
               ? training.parameters
               : training.best_parameters;
  }
  void trim() {
    training = {training.counters, result()};
    is_trimmed = true;
  }
  void serialize(auto& archive) {
    archive(ending, detail, training, is_trimmed, result_step, validation, ensemble, ranks, threads,
            backend, kernels, role, ended_at);
  }
};

}  // namespace mlptrain
