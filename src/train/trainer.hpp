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
  Shape shape;
  Loss loss = Loss::mse;
  Order order;
  OptimizerOptions optimizer;
};

/// This rank's workers. Making one, and every function that is not const, is collective.
class Trainer {
 public:
  /// The deployment and the table must outlive the trainer.
  Trainer(const Deployment& deployment, Recipe recipe, TableView training);
  ~Trainer();

  /// Takes the root's arrays.
  void restore(const TrainingState& state) { replica_.restore(state); }
  [[nodiscard]] TrainingState snapshot(const Counters& counters) const;

  /// Takes these steps, and allocates nothing. Returns the sum of the losses of this rank's rows.
  double advance(Range steps);

  /// Local: checks this rank's part of the parameters and moments, because a ReLU hides NaN.
  bool is_finite();

  /// The sums over all ranks, with each row counted once.
  Tally validate(TableView rows);

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }
  [[nodiscard]] const Communicator& world() const { return deployment_.topology.world; }

 private:
  struct Worker;

  [[nodiscard]] std::unique_ptr<Worker> make_worker(size_t thread) const;
  double step(Worker& worker, size_t step) const;

  const Deployment& deployment_;
  Recipe recipe_;
  TableView training_;
  Optimizer optimizer_;
  Replica replica_;
  Threads threads_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace mlptrain
