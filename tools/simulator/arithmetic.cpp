#include <cmath>

#include "cluster.hpp"
#include "experiments.hpp"
#include "model/model.hpp"
#include "train/trainer.hpp"

namespace mlptrain::simulator {
namespace {

std::vector<float> trained(const Communicator& world, const Recipe& recipe, TableView table,
                           size_t steps) {
  // Ranks that take turns on one thread cannot wait for each other in shared memory.
  const EngineOptions engine{.backend = BackendKind::fused, .threads = 1, .shared_memory = false};
  const Deployment deployment = deploy({world, {}, {}}, engine, recipe);
  Trainer trainer(deployment, {table});
  trainer.restore({.parameters = world.is_root() ? initialise(recipe.spec, Init::he, 1).parameters
                                                 : std::vector<float>()});
  trainer.advance({0, steps});
  return trainer.replicas_agree() && world.is_root() ? trainer.snapshot({}).parameters
                                                     : std::vector<float>();
}

}  // namespace

double compare_with_serial(size_t ranks, size_t steps) {
  const Recipe recipe{NetworkSpec({8, 64, 64, 64, 64, 1}),
                      Loss::mse,
                      {std::max<size_t>(90'000, 8 * ranks), 8 * ranks},
                      {.learning_rate = 1e-3, .beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e-8}};
  const Buffer values(recipe.order.rows * 9);
  const TableView table{values.data(), recipe.order.rows, 9};
  const Random random(1, Stream::builtin_data);
  for (size_t i = 0; i < values.size(); ++i) {
    values.data()[i] = i % 9 == 8 ? values.data()[i - 1] * values.data()[i - 2]
                                  : static_cast<float>(random.uniform(i, -1.7, 1.7));
  }

  std::vector<float> found;
  // It sends the fewest messages, and each message takes the simulator's time.
  simulate({.ranks = ranks, .allreduce = "redbcast"}, [&](const Communicator& world) {
    std::vector<float> parameters = trained(world, recipe, table, steps);
    if (world.is_root()) {
      found = std::move(parameters);
    }
  });
  const std::vector<float> expected = trained({}, recipe, table, steps);
  double largest = found.size() == expected.size() ? 0 : HUGE_VAL;
  for (size_t i = 0; i < found.size(); ++i) {
    const double difference = std::abs(found[i] - expected[i]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

}  // namespace mlptrain::simulator
