#pragma once

#include <optional>

#include "train/feed.hpp"
#include "train/trainer.hpp"

namespace mlptrain {

/// When things happen. A zero turns an interval or a count off.
struct LoopOptions {
  size_t steps = 0;
  size_t report_every = 1;
  size_t checkpoint_every_steps = 0;
  double checkpoint_every_seconds = 0;
  double seconds_left = HUGE_VAL;
  size_t pause_at = 0;  ///< A step at which it ends as if out of time.
  bool validates = false;
  size_t patience = 0;  ///< It finishes after this many validations without a new best.
};

/// Where a run stands.
struct Progress {
  size_t step = 0;
  double epoch = 0;
  double seconds = 0;  ///< Spent on steps, over all starts.
  double learning_rate = 0;
  double train_loss = 0;  ///< The mean since the last report.
  /// The share of this start's steps that the root spent waiting for other workers and the network.
  double waiting = 0;
};

/// Whoever runs the loop. Only the root is told anything, and if it throws, all ranks do.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  /// Asked on every rank, about ten times a second.
  virtual bool wants_stop() = 0;
  /// As often as that.
  virtual void show(const Progress& progress) = 0;
  virtual void report(const Progress& progress, const std::optional<MetricSums>& validation) = 0;
  virtual void save(TrainingState state) = 0;
};

enum class Ending {
  finished,
  out_of_patience,  ///< It has finished, early.
  out_of_time,
  interrupted,
  not_finite,
  loss_exploded,
  replicas_differ
};

constexpr bool is_failure(Ending ending) {
  return ending == Ending::not_finite || ending == Ending::loss_exploded ||
         ending == Ending::replicas_differ;
}

/// Where the seconds of one start went.
struct TimeSpent {
  double loading = 0;
  double steps = 0;
  double validation = 0;
  double checkpoints = 0;
};

struct Outcome {
  Ending ending;
  Counters counters;
  Progress progress;
  std::optional<MetricSums> validation;  ///< Of the result, unless the run failed.
  std::string culprit;                   ///< Where a NaN first showed, as the end of a sentence.
  TimeSpent time;
  size_t result_step = 0;  ///< The step whose weights are the result.

  [[nodiscard]] bool failed() const { return is_failure(ending); }
};

/// Collective: trains from `counters` until the timetable or the supervisor ends it, or the run
/// diverges. It saves on the way and at the end, but never a state that has diverged. The trainer
/// is left with the result: the last weights or, with patience, the best. `best_parameters` are
/// those of the counters' best step, on the root.
Outcome run_loop(Trainer& trainer, Feed& feed, const LoopOptions& timetable, Counters counters,
                 std::vector<float> best_parameters, Supervisor& supervisor);

}  // namespace mlptrain
