#pragma once

#include <memory>
#include <vector>

#include "base/thread_pool.hpp"
#include "data/sampler.hpp"
#include "train/exchange.hpp"
#include "train/full_batch/stepper.hpp"

namespace mlptrain {

/// What came of some steps.
struct Advance {
  size_t end = 0;       ///< The first step that was not taken.
  double loss_sum = 0;  ///< Of the rows of those that were. The ranks' sums add up to the total.
  Ending ending = Ending::paused;  ///< Unless the optimizer can go no further.
};

/// This rank's workers. Making one, and every function that is not const, is collective.
class Trainer {
 public:
  /// The deployment and the rows must outlive the trainer. A full-batch step may be long, so it
  /// polls `should_stop`, and is abandoned at a yes.
  Trainer(const Deployment& deployment, const ResidentRows& training,
          std::function<bool()> should_stop = {});
  ~Trainer();

  /// Takes the root's arrays.
  void restore(const TrainingState& state);
  [[nodiscard]] std::vector<float> parameters() const { return replica_.parameters(); }
  [[nodiscard]] TrainingState snapshot(const Counters& counters) const;

  /// Takes these steps, and allocates nothing.
  Advance advance(Range steps, size_t rate_cuts = 0);

  /// Local: checks this rank's part of the parameters and the optimizer's state, because a ReLU
  /// hides NaN.
  bool is_finite();

  /// Local: the first step in which this rank's loss was not finite, or `SIZE_MAX`.
  [[nodiscard]] size_t first_bad_step() const;

  /// Whether every node has the same parameters, bit for bit.
  bool replicas_agree();

  /// Local: how long the first worker has waited for others and for the network.
  [[nodiscard]] double waiting_seconds() const;

  /// Each rank gives its own rows, and gets the sums over all.
  MetricSums validate(TableView rows, const TargetUnits& targets = {});

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const Communicator& world() const { return deployment_.topology.world; }

 private:
  struct Worker;

  [[nodiscard]] std::unique_ptr<Worker> make_worker(size_t thread) const;
  [[nodiscard]] Step step_at(size_t index, size_t rate_cuts) const;
  double take(const Step& step, Worker& worker) const;
  Advance advance_full_batch(Range steps);

  const Deployment& deployment_;
  const Recipe& recipe_ = deployment_.recipe;
  ResidentRows training_;
  std::vector<size_t> node_ends_;
  Replica replica_;
  ThreadPool threads_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::unique_ptr<FullBatchStepper> full_batch_;
};

}  // namespace mlptrain
