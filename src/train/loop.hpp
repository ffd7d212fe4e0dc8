#pragma once

#include <optional>

#include "train/feed.hpp"
#include "train/trainer.hpp"

namespace mlptrain {

/// When things happen. A zero turns a limit or an interval off.
struct Timetable {
  size_t steps = 0;
  size_t report_every = 1;
  size_t checkpoint_every_steps = 0;
  double checkpoint_every_seconds = 0;
  double seconds_left = 0;
  size_t pause_at = 0;  ///< A step at which it ends as if out of time.
  bool validates = false;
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
  virtual void report(const Progress& progress, const std::optional<Tally>& validation) = 0;
  virtual void save(TrainingState state) = 0;
};

enum class Ending {
  finished,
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

struct Outcome {
  Ending ending;
  Counters counters;
  Progress progress;
  std::optional<Tally> validation;  ///< Of the last weights, unless the run failed.
  std::string culprit;              ///< Where a NaN first showed, as the end of a sentence.

  [[nodiscard]] bool failed() const { return is_failure(ending); }
};

/// Collective: trains from `counters` until the timetable or the supervisor ends it, or the run
/// diverges. It saves on the way and at the end, but never a state that has diverged.
Outcome run_loop(Trainer& trainer, Feed& feed, const Timetable& timetable, Counters counters,
                 Supervisor& supervisor);

}  // namespace mlptrain
