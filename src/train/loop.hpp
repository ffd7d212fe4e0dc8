#pragma once

#include "train/data_loader.hpp"
#include "train/trainer.hpp"

namespace mlptrain {

struct LoopOptions {
  size_t steps = 0;
  size_t report_every = 1;
  bool validates = false;
  /// Steps run in stretches of about this long, with one small collective after each. Their length
  /// follows the root's clock, and has no bearing on any number that the run computes.
  double stretch_seconds = 0.1;
};

/// Where a trial stands, for people to watch.
struct Progress {
  size_t step = 0;
  double epoch = 0;
  double seconds = 0;        ///< Spent on steps, over all starts.
  double learning_rate = 0;  ///< NaN for a full-batch optimizer, which has none.
  double train_loss = 0;     ///< The mean since the last report.
  /// The share of this start's steps that the root spent waiting for other workers and the network.
  double waiting = 0;
};

/// Where the seconds of one start went.
struct TimeSpent {
  double loading = 0;
  double steps = 0;
  double validation = 0;
  double checkpoints = 0;
};

class Loop;

/// Hooks into the training loop. Callbacks are called in their order.
class Callback {
 public:
  virtual ~Callback() = default;

  /// The first step after this one at which `should_pause` must be asked.
  [[nodiscard]] virtual size_t next_check(size_t) const { return SIZE_MAX; }
  /// Asked on every rank about ten times a second. If one says yes, all pause at the same step.
  virtual bool should_pause(size_t) { return false; }
  /// Whether the trial has finished before its last step. All ranks must answer alike.
  [[nodiscard]] virtual bool stops_early(const Counters&) const { return false; }

  /// Collective, at each multiple of `report_every`.
  virtual void on_interval(Loop&) {}
  /// On rank 0, after that and after the last step. If it throws, all ranks do.
  virtual void on_report(const Progress&, const std::optional<MetricSums>&) {}
  /// On rank 0, about ten times a second.
  virtual void on_progress(const Progress&) {}
};

using Callbacks = std::vector<Callback*>;

/// Takes a trial's steps, and watches for divergence. Every function that is not const or a plain
/// accessor is collective.
class Loop {
 public:
  /// The references must outlive the loop. It adds its own seconds to `time`.
  Loop(Trainer& trainer, DataLoader& loader, LoopOptions options, const Counters& counters,
       TimeSpent& time);

  /// Trains until the trial ends, or until a callback pauses it and a later call can go on. Unless
  /// it has failed, the state is then finite and the same on all nodes, so it may be saved.
  Ending run(const Callbacks& callbacks);
  /// Whether a callback asked for a pause at the step where `run` returned, even if that ended it.
  [[nodiscard]] bool was_asked_to_pause() const { return was_asked_to_pause_; }

  /// The sums over the validation rows for the present weights, or nothing without such rows.
  const std::optional<MetricSums>& validation();
  /// The same for the root's `parameters`. The trainer gets its own back.
  std::optional<MetricSums> validation_of(const std::vector<float>& parameters);
  /// After NaN, where it first showed: ", first on rank 3, host n12". It is empty for a lone rank.
  std::string locate_nan();

  [[nodiscard]] Progress progress() const;
  [[nodiscard]] Counters& counters() { return counters_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  [[nodiscard]] Trainer& trainer() { return trainer_; }

 private:
  struct Stretch {
    size_t steps;
    bool is_finite;
    bool audit_is_due;
  };

  Stretch take_stretch(const Callbacks& callbacks);
  [[nodiscard]] bool has_exploded() const;
  std::optional<Ending> audit();
  void report(const Callbacks& callbacks, const Progress& now);
  [[nodiscard]] double rows_in(Range steps) const;

  Trainer& trainer_;
  DataLoader& loader_;
  LoopOptions options_;
  Counters counters_;
  TimeSpent& time_;
  double earlier_seconds_ = counters_.seconds;
  size_t stretch_steps_ = 1;
  bool was_asked_to_pause_ = false;
  Ending stalled_ = Ending::paused;  // why the optimizer can go no further
  Stopwatch since_check_;
  Stopwatch since_audit_;
  std::optional<MetricSums> validation_;  // of the present weights, once asked for
};

/// The mean training loss since the last report or, right after one, in it.
double recent_loss(const Counters& counters, const Order& order);

}  // namespace mlptrain
