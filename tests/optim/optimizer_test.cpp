// What training does for any optimizer, knowing only its kind and the names of its arrays.

#include <cmath>
#include <random>

#include "formats/model_file.hpp"
#include "formats/output_file.hpp"
#include "optim/line_search.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"
#include "support/optimizers.hpp"

namespace mlptrain::test {
namespace {

using Optimizers = InScratchFolder;

TrainingState advanced(const Problem& problem, const EngineOptions& engine,
                       const TrainingState& start, Range steps) {
  const Deployment deployment = problem.deployed(engine, problem.table.rows);
  Trainer trainer(deployment, {problem.table});
  trainer.restore(start);
  trainer.advance(steps);
  return trainer.snapshot({});
}

TEST_F(Optimizers, EachCarriesOnFromACheckpointToTheSameBits) {
  Problem problem(NetworkSpec({5, 20, 3}, Activation::tanh), Loss::mse, 30, 1);
  std::vector types(optimizer_types.begin(), optimizer_types.end());
  types.push_back(&row_normalised_optimizer);
  problem.ema_decay = 0.7;
  const EngineOptions engine{BackendKind::fused, 2};
  for (const OptimizerType* type : types) {
    problem.optimizer = type;
    const TrainingState start{.parameters = problem.network.parameters};
    const TrainingState whole = advanced(problem, engine, start, {0, 6});
    const TrainingState half = advanced(problem, engine, start, {0, 3});
    write_atomically("c.h5", encode_checkpoint({3, {{.training = half}}}));
    const TrainingState resumed =
        advanced(problem, engine, read_checkpoint("c.h5").trials.at(0).training, {3, 6});
    EXPECT_NE(whole.parameters, half.parameters) << type->name;
    EXPECT_EQ(resumed.parameters, whole.parameters) << type->name;
    EXPECT_EQ(resumed.optimizer, whole.optimizer) << type->name;
    EXPECT_EQ(resumed.optimizer_float64, whole.optimizer_float64) << type->name;
  }
}

TEST_F(Optimizers, ALayerwiseOneSeesEachLayerAsAMatrixOnEveryBackEnd) {
  Problem problem(NetworkSpec({7, 70, 20, 3}, Activation::tanh), Loss::mse, 40, 2);
  problem.optimizer = &row_normalised_optimizer;
  const std::vector<float>& start = problem.network.parameters;
  for (const BackendKind kind : {BackendKind::onednn, BackendKind::fused, BackendKind::reference}) {
    const TrainingState state = advanced(problem, {kind, 2}, {.parameters = start}, {0, 1});
    EXPECT_THAT(state.optimizer.at("updates"), ElementsAre(1, 1, 1));
    const auto moved = [&](size_t at) { return std::pow(state.parameters[at] - start[at], 2); };
    for (const Layer& layer : problem.network.spec.layers()) {
      for (size_t o = 0; o < layer.outputs; ++o) {
        double squares = moved(layer.biases_at() + o);
        for (size_t i = 0; i < layer.inputs; ++i) {
          squares += moved(layer.weights_at + o * layer.inputs + i);
        }
        EXPECT_NEAR(std::sqrt(squares), 1e-3, 1e-6);
      }
    }
  }
}

// A linear network's loss is convex, so both end at the weighted fit, where a step of SGD on the
// reference back end finds no slope.
TEST_F(Optimizers, AFullBatchOneFindsTheMinimumOfEachLoss) {
  for (const auto& [type, loss] : {std::pair{&lm_optimizer, Loss::mse},
                                   {&lm_optimizer, Loss::huber},
                                   {&lbfgs_optimizer, Loss::mse},
                                   {&lbfgs_optimizer, Loss::huber},
                                   {&lbfgs_optimizer, Loss::cross_entropy},
                                   {&lbfgs_optimizer, Loss::mae}}) {
    Objective objective(loss, 0.5);
    objective.has_row_weights = true;
    objective.output_weights = {1, 3};
    Problem problem(NetworkSpec({3, 2}), objective, 700, 3);
    for (size_t row = 0; row < problem.table.rows; ++row) {
      problem.table.row(row)[problem.table.width - 1] = static_cast<float>(row % 4);
    }
    problem.optimizer = type;
    const TrainingState start{.parameters = problem.network.parameters};
    const TrainingState fit = advanced(problem, {BackendKind::fused, 3}, start, {0, 80});
    problem.optimizer = &sgd_optimizer;
    const auto slope_at = [&](const std::vector<float>& parameters) {
      const TrainingState after =
          advanced(problem, {BackendKind::reference, 1}, {.parameters = parameters}, {0, 1});
      return largest_difference(after.optimizer.at("first_moments"), std::vector<float>(8));
    };
    EXPECT_GT(slope_at(start.parameters), 0.1);
    // At a kink of the absolute error, the slope jumps by one row's share.
    EXPECT_LT(slope_at(fit.parameters), loss == Loss::mae ? 0.03 : 1e-5)
        << type->name << loss_name(loss);
  }
}

// J'J is put together from pairs of layers, and J J' from rows. Rows of weight 0 tip a problem from
// the second form into the first, and must change nothing else.
TEST_F(Optimizers, BothFormsOfLevenbergMarquardtTakeTheSameStepOnAnyShape) {
  std::mt19937_64 random(1);
  for (size_t seed = 0; seed < 12; ++seed) {
    std::vector<size_t> widths(2 + seed % 4);
    std::ranges::generate(widths, [&] { return 1 + random() % 14; });
    const NetworkSpec spec(widths, Activation::silu);
    const size_t few = std::max<size_t>(1, spec.parameter_count() / spec.outputs() / 2);
    Objective objective;
    objective.has_row_weights = true;
    Problem problem(spec, objective, 4 * few, seed);
    for (size_t row = 0; row < problem.table.rows; ++row) {
      problem.table.row(row)[problem.table.width - 1] = row < few ? 1 : 0;
    }
    problem.optimizer = &lm_optimizer;
    const TrainingState start{.parameters = problem.network.parameters};
    const TrainingState primal =
        advanced(problem, {BackendKind::fused, 1 + seed % 5}, start, {0, 2});
    problem.table.rows = few;
    const TrainingState dual = advanced(problem, {BackendKind::fused, 2}, start, {0, 2});
    EXPECT_GT(largest_difference(primal.parameters, start.parameters), 0.01) << seed;
    EXPECT_LT(largest_difference(primal.parameters, dual.parameters), 1e-5) << seed;
  }
}

TEST_F(Optimizers, AnAbandonedStepChangesNothing) {
  Problem problem(NetworkSpec({4, 9, 2}, Activation::tanh), Loss::mse, 600, 4);
  for (const OptimizerType* type : {&lm_optimizer, &lbfgs_optimizer}) {
    problem.optimizer = type;
    const EngineOptions engine{BackendKind::fused, 2};
    const TrainingState start{.parameters = problem.network.parameters};
    const TrainingState whole = advanced(problem, engine, start, {0, 12});
    for (size_t patience = 0; patience < 20; ++patience) {
      const Deployment deployment = problem.deployed(engine, problem.table.rows);
      size_t polls = 0;
      Trainer trainer(deployment, {problem.table},
                      [&] { return ++polls > patience * (type->uses_jacobian ? 9 : 1); });
      trainer.restore(start);
      const size_t end = trainer.advance({0, 12}).end;
      ASSERT_LT(end, 12);
      EXPECT_EQ(advanced(problem, engine, trainer.snapshot({}), {end, 12}).optimizer_float64,
                whole.optimizer_float64);
    }
  }
}

TEST(LineSearch, MeetsTheStrongWolfeConditionsFromAnyFirstGuess) {
  for (double bend = 0.01; bend < 1000; bend *= 3) {
    for (double guess = 1e-6; guess < 1e6; guess *= 7) {
      const auto probe = [&](double x) {  // It overflows far out.
        return LinePoint{x, std::exp(bend * x) - 5 * bend * x, bend * (std::exp(bend * x) - 5)};
      };
      const LinePoint start = probe(0);
      const LinePoint found = search_line(start, guess / bend, probe).value_or(start);
      EXPECT_LT(found.value, start.value + 1e-4 * found.distance * start.slope) << guess;
      EXPECT_LE(std::abs(found.slope), -0.9 * start.slope) << guess;
    }
  }
  EXPECT_FALSE(search_line({0, 0, -1}, 1, [](double x) { return LinePoint{x, x, 1}; }));
}

}  // namespace
}  // namespace mlptrain::test
