// What training does for any optimizer, knowing only its kind and the names of its arrays.

#include <cmath>

#include "formats/model_file.hpp"
#include "formats/output_file.hpp"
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
  types.insert(types.end(), {&row_normalised_optimizer, &steepest_descent_optimizer});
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

// For a linear network the Gauss-Newton model is exact, so exact line searches end at the weighted
// least-squares fit, where a step of SGD on the reference back end finds no slope.
TEST_F(Optimizers, AFullBatchOneGetsMatchingLossesGradientsAndJacobians) {
  Objective objective;
  objective.has_row_weights = true;
  objective.output_weights = {1, 3};
  Problem problem(NetworkSpec({3, 2}), objective, 150, 3);
  for (size_t row = 0; row < problem.table.rows; ++row) {
    problem.table.row(row)[5] = static_cast<float>(row % 4);
  }
  problem.optimizer = &steepest_descent_optimizer;
  const TrainingState start{.parameters = problem.network.parameters};
  const std::vector<double> losses =
      advanced(problem, {BackendKind::fused, 3}, start, {0, 1}).optimizer_float64.at("losses");
  EXPECT_LT(losses[1], 0.9 * losses[0]);
  EXPECT_NEAR(losses[2], losses[0], 1e-12);

  const TrainingState fit = advanced(problem, {BackendKind::fused, 3}, start, {0, 80});
  problem.optimizer = &sgd_optimizer;
  const auto slope_at = [&](const std::vector<float>& parameters) {
    const TrainingState after =
        advanced(problem, {BackendKind::reference, 1}, {.parameters = parameters}, {0, 1});
    return largest_difference(after.optimizer.at("first_moments"), std::vector<float>(8));
  };
  EXPECT_GT(slope_at(start.parameters), 0.1);
  EXPECT_LT(slope_at(fit.parameters), 1e-5);
}

}  // namespace
}  // namespace mlptrain::test
