// Training on derivatives, against finite differences of a loss that `DoublePass` gives.

#include <fmt/format.h>

#include "kernels/panel_pass.hpp"
#include "nn/double_pass.hpp"
#include "optim/full_batch.hpp"
#include "optim/registry.hpp"
#include "support/networks.hpp"
#include "support/tables.hpp"
#include "targets.hpp"

namespace mlptrain::test {
namespace {

using Vector = std::vector<double>;

// Each row's outputs, and then its partials.
Vector results_of(const Problem& problem, const Vector& parameters) {
  const NetworkSpec& spec = problem.network.spec;
  DoublePass<double> pass(spec);
  Vector results;
  for (const float* row : problem.rows) {
    std::ranges::copy(pass.forward(parameters.data(), row), std::back_inserter(results));
    for (const auto [output, input] : problem.objective.partials) {
      Vector seed(spec.outputs());
      seed[output] = 1;
      pass.backward(seed);
      results.push_back(pass.input_gradient()[input]);
    }
  }
  return results;
}

// For each of those: its target, and its weight in the loss.
std::pair<Vector, Vector> targets_of(const Problem& problem) {
  const Objective& objective = problem.objective;
  const size_t outputs = problem.network.spec.outputs();
  Vector targets;
  Vector weights;
  for (const float* row : problem.rows) {
    row += problem.network.spec.inputs();
    for (size_t i = 0; i < outputs + objective.partials.size(); ++i) {
      const double target = row[i < outputs ? i : objective.partials_at(outputs) + i - outputs];
      const double own = i < outputs
                             ? objective.output_weight(i)
                             : objective.partial_weight *
                                   objective.output_weight(objective.partials[i - outputs].output);
      targets.push_back(std::isnan(target) ? 0 : target);
      weights.push_back(std::isnan(target)
                            ? 0
                            : own * (objective.has_row_weights ? row[outputs] : 1) /
                                  static_cast<double>(outputs * problem.rows.size()));
    }
  }
  return {targets, weights};
}

Vector slopes_along(const Problem& problem, Vector parameters, const Vector& direction) {
  constexpr double step = 1e-6;
  add_multiple(step, direction, parameters);
  Vector slopes = results_of(problem, parameters);
  add_multiple(-2 * step, direction, parameters);
  add_multiple(-1, results_of(problem, parameters), slopes);
  std::ranges::for_each(slopes, [](double& rise) { rise /= 2 * step; });
  return slopes;
}

Vector parameters_of(const Problem& problem) {
  return {problem.network.parameters.begin(), problem.network.parameters.end()};
}

// A random subset of the pairs, with gaps in a fifth of the cells.
Problem drawn_problem(size_t seed, const std::vector<size_t>& widths, size_t rows, Loss loss) {
  Dice dice(seed);
  const NetworkSpec spec(widths, static_cast<Activation>(seed % activation_names.size()));
  Objective objective(loss, 0.7);
  objective.has_row_weights = seed % 2 == 0;
  objective.partial_weight = 0.6;
  for (size_t output = 0; output < spec.outputs(); ++output) {
    objective.output_weights.push_back(static_cast<float>(dice.uniform(0.5, 2)));
    for (size_t input = 0; input < spec.inputs(); ++input) {
      if (dice.uniform() < 0.2 || output + input == 0) {
        objective.partials.push_back({output, input});
      }
    }
  }
  Problem problem(spec, objective, rows, seed);
  for (size_t row = 0; row < rows; ++row) {
    float* const extras = problem.table.row(row) + spec.inputs() + spec.outputs();
    for (float* value = extras; value < problem.table.row(row + 1); ++value) {
      const bool is_weight = objective.has_row_weights && value == extras;
      *value = is_weight ? std::abs(*value) : dice.uniform() < -0.6 ? NAN : *value;
    }
  }
  return problem;
}

class Partials : public testing::TestWithParam<std::string> {
 protected:
  Partials() { simd::force_target(GetParam()); }
  ~Partials() override { simd::force_target(""); }

  Vector drawn(size_t count) {
    Vector values(count);
    std::ranges::generate(values, [&] { return dice_.normal(); });
    return values;
  }
  size_t up_to(size_t most) {
    return 1 + static_cast<size_t>(dice_.uniform(0, static_cast<double>(most)));
  }

  std::vector<size_t> widths(size_t seed) {
    std::vector<size_t> all{up_to(6)};
    std::generate_n(std::back_inserter(all), seed % 4,
                    [&] { return up_to(seed % 3 == 0 ? 70 : 20); });
    all.push_back(up_to(5));
    return all;
  }

  Dice dice_{1};
};

struct WholeGradient final : GradientSink {
  explicit WholeGradient(size_t floats) : packed(floats) {}
  float* open(Range range) override { return packed.data() + range.begin; }
  void close(Range) override {}

  Buffer packed;
};

// Two workers share a pool that is planned for more rows than they get.
Vector fused_gradient(const Problem& problem) {
  const size_t rows = problem.rows.size();
  const auto backend =
      make_backend(BackendKind::automatic, {problem.network.spec, problem.objective, rows});
  const Buffer parameters(backend->packed_floats());
  backend->pack(problem.network.parameters, parameters.data());
  const Buffer pool(2 * backend->pool_floats());
  std::vector<std::unique_ptr<Pass>> passes;
  for (size_t worker = 0; worker < 2; ++worker) {
    const Range mine = share(rows, {worker, 2});
    passes.push_back(backend->make_pass(parameters.data(), {{worker, 2}, pool.data()}));
    passes.back()->propagate({problem.rows, 1});
    passes.back()->propagate({Rows(problem.rows).subspan(mine.begin, mine.size()), rows});
  }
  WholeGradient sink(backend->packed_floats());
  std::ranges::for_each(passes, [&](const auto& pass) { pass->gradient(sink); });
  std::vector<float> gradient(problem.network.parameters.size());
  backend->unpack(sink.packed.data(), gradient);
  return {gradient.begin(), gradient.end()};
}

TEST_P(Partials, TheFusedGradientMatchesFiniteDifferences) {
  double worst = 0;
  for (size_t seed = 0; seed < 20; ++seed) {
    const std::vector<size_t> shape = widths(seed);
    const Problem problem =
        drawn_problem(seed, shape, up_to(150), seed % 3 == 1 ? Loss::huber : Loss::mse);
    const Vector gradient = fused_gradient(problem);
    const auto [targets, weights] = targets_of(problem);
    const Vector results = results_of(problem, parameters_of(problem));
    for (size_t turn = 0; turn < 3; ++turn) {
      const Vector direction = drawn(gradient.size());
      const Vector slopes = slopes_along(problem, parameters_of(problem), direction);
      double expected = 0;
      for (size_t i = 0; i < slopes.size(); ++i) {
        expected +=
            weights[i] * element_loss(problem.objective, results[i] - targets[i]).slope * slopes[i];
      }
      if (std::ranges::max(slopes) - std::ranges::min(slopes) < 1e3) {  // No ReLU has flipped.
        const double error =
            std::abs(dot(gradient, direction) - expected) / std::sqrt(dot(gradient, gradient));
        EXPECT_LT(error, 2e-5) << seed;
        worst = std::max(worst, error);
      }
    }
  }
  EXPECT_GT(worst, 0);
  fmt::print("largest error over the gradient's norm: {:.1e}\n", worst);
}

TEST_P(Partials, ThePanelPassMatchesFiniteDifferences) {
  for (size_t seed = 0; seed < 20; ++seed) {
    const std::vector<size_t> shape = widths(seed);
    const Problem problem = drawn_problem(seed, shape, up_to(30), Loss::mse);
    const Vector parameters = parameters_of(problem);
    const Vector direction = drawn(parameters.size());
    const Vector results = results_of(problem, parameters);
    const Vector slopes = slopes_along(problem, parameters, direction);
    const Vector seeds = drawn(results.size());
    PanelPass pass(problem.network.spec, problem.objective);
    pass.forward(parameters.data(), problem.table.values, problem.table.rows, problem.table.width);
    const size_t count = pass.outputs().count;
    for (size_t i = 0; i < results.size(); ++i) {
      ASSERT_NEAR(pass.outputs()[i % count][i / count], results[i], 1e-11);
      pass.seeds()[i % count][i / count] = seeds[i];
    }
    pass.backward();
    Vector gradient(parameters.size());
    pass.add_gradient(gradient.data());
    EXPECT_NEAR(dot(gradient, direction), dot(seeds, slopes),
                1e-7 * std::sqrt(dot(gradient, gradient)))
        << seed;
    const PanelPass::Lines along = pass.differentiate_along(direction.data());
    for (size_t i = 0; i < results.size(); ++i) {
      ASSERT_NEAR(along[i % count][i / count], slopes[i], 1e-6 * (1 + std::abs(slopes[i]))) << seed;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, Partials, testing::ValuesIn(simd::runnable_targets()), name_of_target);

// With a finite-difference Jacobian J, the step s must solve (J'WJ + damping) s = -J'W errors.
TEST(GaussNewton, ALevenbergMarquardtStepSolvesTheNormalEquations) {
  for (const size_t rows : {9, 300}) {  // For J J', and for J'J.
    Problem problem = drawn_problem(2, {3, 9, 8, 2}, rows, Loss::mse);
    Recipe recipe = problem.recipe(rows);
    recipe.order = {rows, rows};
    recipe.optimizer.type = &lm_optimizer;
    recipe.optimizer.geodesic = false;
    recipe.optimizer.damping = 0.3 * static_cast<double>(rows * recipe.residuals_per_row());
    const Deployment deployment = deploy(survey_site({}), {.threads = 2}, recipe);
    Trainer trainer(deployment, {problem.table});
    trainer.restore({.parameters = problem.network.parameters});
    trainer.advance({0, 1});
    const Vector start = parameters_of(problem);
    Vector step = trainer.snapshot({}).optimizer_float64.at("parameters");
    add_multiple(-1, start, step);

    const auto [targets, weights] = targets_of(problem);
    Vector left = slopes_along(problem, start, step);
    add_multiple(1, results_of(problem, start), left);
    for (size_t i = 0; i < left.size(); ++i) {
      left[i] = weights[i] * (left[i] - targets[i]);
    }
    ASSERT_GT(dot(step, step), 1e-3);
    for (size_t i = 0; i < start.size(); ++i) {
      Vector unit(start.size());
      unit[i] = 1;
      ASSERT_NEAR(dot(slopes_along(problem, start, unit), left), -0.3 * step[i], 1e-8)
          << rows << ' ' << i;
    }
  }
}

}  // namespace
}  // namespace mlptrain::test
