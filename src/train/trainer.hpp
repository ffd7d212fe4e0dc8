#pragma once

#include <memory>
#include <vector>

#include "base/threads.hpp"
#include "data/sampler.hpp"
#include "model/score.hpp"
#include "train/exchange.hpp"
#include "train/optimizer.hpp"

namespace mlptrain {

/// What to learn, and how.
struct Recipe {
  NetworkSpec spec;
  Objective objective;
  Order order;
  OptimizerOptions optimizer;
  size_t tile_rows = 0;  ///< Above 0 for a reproducible run.

  [[nodiscard]] Demand demand() const {
    return {spec, objective, order.batch_size, tile_rows, optimizer};
  }
};

/// This rank's workers. Making one, and every function that is not const, is collective.
class Trainer {
 public:
  /// The deployment and the rows must outlive the trainer.
  Trainer(const Deployment& deployment, Recipe recipe, const ResidentRows& training);
  ~Trainer();

  /// Takes the root's arrays.
  void restore(const TrainingState& state) { replica_.restore(state); }
  [[nodiscard]] std::vector<float> parameters() const {
    return replica_.unpacked(replica_.state().parameters);
  }
  [[nodiscard]] TrainingState snapshot(const Counters& counters) const;

  /// Takes these steps, and allocates nothing. Returns the sum of the losses of this rank's rows.
  double advance(Range steps);

  /// Local: checks this rank's part of the parameters and moments, because a ReLU hides NaN.
  bool is_finite();

  /// Local: the first step in which this rank's loss was not finite, or `SIZE_MAX`.
  [[nodiscard]] size_t first_bad_step() const;

  /// Whether every node has the same parameters, bit for bit.
  bool replicas_agree();

  /// Local: how long the first worker has waited for others and for the network.
  [[nodiscard]] double waiting_seconds() const;

  /// Each rank gives its own rows, and gets the sums over all.
  MetricSums validate(TableView rows);

  [[nodiscard]] const Deployment& deployment() const { return deployment_; }
  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] Optimizer& optimizer() { return optimizer_; }
  [[nodiscard]] const Communicator& world() const { return deployment_.topology.world; }

 private:
  struct Worker;

  [[nodiscard]] std::unique_ptr<Worker> make_worker(size_t thread) const;
  double step(Worker& worker, size_t step) const;

  const Deployment& deployment_;
  Recipe recipe_;
  ResidentRows training_;
  std::vector<size_t> node_ends_;
  Optimizer optimizer_;
  Replica replica_;
  Threads threads_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace mlptrain
