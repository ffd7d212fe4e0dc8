#include "train/trainer.hpp"

#include <cmath>

#include "support/files.hpp"
#include "support/networks.hpp"

namespace mlptrain::test {
namespace {

TEST(Schedule, WarmsUpThenFallsAlongACosine) {
  const OptimizerOptions options({.learning_rate = 1,
                                  .schedule = Schedule::cosine,
                                  .warmup_steps = 4,
                                  .schedule_steps = 104,
                                  .final_learning_rate = 0.2});
  EXPECT_DOUBLE_EQ(learning_rate(options, 0), 0.25);
  EXPECT_DOUBLE_EQ(learning_rate(options, 3), 1);
  EXPECT_DOUBLE_EQ(learning_rate(options, 4), 1);
  EXPECT_DOUBLE_EQ(learning_rate(options, 54), 0.6);
  EXPECT_DOUBLE_EQ(learning_rate(options, 104), 0.2);
  EXPECT_DOUBLE_EQ(learning_rate(options, 1000), 0.2);
  EXPECT_DOUBLE_EQ(learning_rate({.learning_rate = 1, .schedule_steps = 10}, 1000), 1);
}

TEST(Trainer, AgreesWithTheReferenceOnAnyThreads) {
  const Problem problem(NetworkSpec({7, 33, 20, 3}), Loss::mse, 101, 2);
  for (const size_t batch : {2, 37}) {
    const auto expected = problem.trained(problem.deployed({BackendKind::reference, 1}, batch));
    EXPECT_GT(largest_difference(expected, problem.network.parameters), 0.01);
    for (const BackendKind kind :
         {BackendKind::onednn, BackendKind::fused, BackendKind::reference}) {
      for (const size_t threads : {1, 2, 3}) {
        const auto found = problem.trained(problem.deployed({kind, threads}, batch));
        EXPECT_LT(largest_difference(found, expected), 1e-5)
            << batch << " rows, " << threads << " threads";
      }
    }
  }
}

TEST(Trainer, InTilesAgreesWithTheReferenceAndGivesTheSameBitsOnAnyThreads) {
  Problem problem(NetworkSpec({7, 33, 20, 3}), Loss::mse, 101, 2);
  const auto expected = problem.trained(problem.deployed({BackendKind::reference, 1}, 37));
  for (const size_t tile_rows : {1, 5, 16, 37}) {
    problem.tile_rows = tile_rows;
    for (const BackendKind kind : {BackendKind::onednn, BackendKind::fused}) {
      const auto alone = problem.trained(problem.deployed({kind, 1}, 37));
      EXPECT_LT(largest_difference(alone, expected), 1e-5);
      EXPECT_EQ(problem.trained(problem.deployed({kind, 2}, 37)), alone);
      EXPECT_EQ(problem.trained(problem.deployed({kind, 5}, 37)), alone);
    }
  }
}

TEST(Lamb, MovesEachLayerInAdamsDirectionByTheRateTimesItsNorm) {
  Problem problem(NetworkSpec({7, 70, 20, 3}), Loss::mse, 40, 2);
  const std::vector<float> start = problem.network.parameters;
  const auto adam = problem.trained(problem.deployed({BackendKind::reference, 1}, 40), 1);
  std::vector<float> expected = start;
  for (const Layer& layer : problem.network.spec.layers()) {
    double weights = 0;
    double moves = 0;
    for (size_t i = layer.weights_at; i < layer.end(); ++i) {
      weights += std::pow(start[i], 2);
      moves += std::pow(adam[i] - start[i], 2);
    }
    for (size_t i = layer.weights_at; i < layer.end(); ++i) {
      expected[i] += static_cast<float>(1e-3 * std::sqrt(weights / moves) * (adam[i] - start[i]));
    }
  }
  problem.optimizer = &lamb_optimizer;
  for (const BackendKind kind : {BackendKind::onednn, BackendKind::fused, BackendKind::reference}) {
    EXPECT_LT(largest_difference(problem.trained(problem.deployed({kind, 3}, 40), 1), expected),
              1e-6);
  }
}

TEST(Trainer, SnapshotsCarryOnInAnotherBackEnd) {
  const Problem problem(NetworkSpec({5, 70, 9, 4}), Loss::cross_entropy, 90, 3);
  TrainingState state{.parameters = problem.network.parameters};
  size_t step = 0;
  for (const BackendKind kind : {BackendKind::fused, BackendKind::onednn, BackendKind::reference,
                                 BackendKind::onednn, BackendKind::fused}) {
    const Deployment deployment = problem.deployed({kind, 1 + step % 20 / 10}, 16);
    Trainer trainer(deployment, {problem.table});
    trainer.restore(state);
    trainer.advance({step, step + 10});
    step += 10;
    state = trainer.snapshot({});
  }
  const auto expected = problem.trained(problem.deployed({BackendKind::reference, 1}, 16));
  EXPECT_LT(largest_difference(state.parameters, expected), 1e-5);
}

TEST(Trainer, NoticesANaNThatAReluHides) {
  Problem problem(NetworkSpec({3, 8, 1}), Loss::mse, 16, 4);
  problem.table.row(5)[1] = NAN;
  for (const BackendKind kind : {BackendKind::onednn, BackendKind::fused}) {
    const Deployment deployment = problem.deployed({kind, 2}, 16);
    Trainer trainer(deployment, {problem.table});
    trainer.restore({.parameters = problem.network.parameters});
    trainer.advance({0, 3});
    EXPECT_FALSE(trainer.is_finite());
  }
}

TEST(Threads, AutoTakesOnlyCoresThatTheWorkCanUse) {
  const Recipe tiny{NetworkSpec({4, 16, 16, 16, 16, 1}), Loss::mse, {32, 32}};
  const Recipe net5{NetworkSpec({8, 64, 64, 64, 64, 1}), Loss::mse, {64, 64}};
  const Recipe wide{NetworkSpec({124, 768, 640, 512, 640, 640, 128}), Loss::mse, {1024, 1024}};
  for (const BackendKind backend : {BackendKind::fused, BackendKind::onednn}) {
    EXPECT_EQ(useful_threads(tiny, backend, 1, 64), 1);
    EXPECT_EQ(useful_threads(net5, backend, 1, 64), 1);
    EXPECT_EQ(useful_threads(wide, backend, 1, 1), 1);
    EXPECT_EQ(useful_threads(wide, backend, 1, 8), 8);
    EXPECT_EQ(useful_threads(wide, backend, 1024, 64), 1);
  }
}

}  // namespace
}  // namespace mlptrain::test
