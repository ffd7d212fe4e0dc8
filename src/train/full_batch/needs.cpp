#include "train/full_batch/needs.hpp"

#include <fmt/format.h>

#include "train/full_batch/normal_equations.hpp"
#include "train/full_batch/parameter_gram.hpp"
#include "train/full_batch/residual_gram.hpp"

namespace mlptrain {
namespace {

// An activation and its derivatives take as long as this many operations in a product.
constexpr double activation_flops = 120;
// A triangular solve waits for memory, at about a tenth of a product's speed.
constexpr double solve_slowness = 10;

// The values that J J' keeps of each residual.
double residual_factors(const Recipe& recipe) {
  return static_cast<double>(recipe.objective.partials.empty() ? ResidualGram::factors(recipe.spec)
                                                               : recipe.spec.parameter_count());
}

// The values that J'J keeps.
double gram_entries(const Recipe& recipe) {
  return recipe.objective.partials.empty() ? ParameterGram::entries(recipe.spec)
                                           : std::pow(recipe.spec.parameter_count(), 2);
}

}  // namespace

void check_full_batch(const Recipe& recipe) {
  const OptimizerType& type = *recipe.optimizer.type;
  const std::string name = fmt::format("optimizer.name = \"{}\"", type.name);
  if (recipe.spec.dropout() > 0) {
    throw SettingError("model.dropout", name + " needs the same loss in every step",
                       R"(Remove dropout and set optimizer.l2, or use "soap" or "adam".)");
  }
  if (recipe.tile_rows > 0) {
    throw SettingError(
        "engine.reproducible", name + " adds up its rows in an order of the ranks",
        R"(Turn it off, or use "soap". The same ranks and threads give the same bits.)");
  }
  const Loss loss = recipe.objective.loss;
  if (type.uses_jacobian && (loss == Loss::cross_entropy || loss == Loss::mae)) {
    throw SettingError(
        "train.loss", fmt::format("{} is for squared errors, and not {}", name, loss_name(loss)),
        loss == Loss::mae
            ? R"(Use "huber" with a small train.huber_delta, or the optimizer "lbfgs".)"
            : R"(Use the optimizer "lbfgs", "soap" or "adam".)");
  }
}

FullBatchMemory full_batch_memory(const Recipe& recipe) {
  const NetworkSpec& spec = recipe.spec;
  FullBatchMemory memory{.per_worker =
                             static_cast<double>(PanelPass::doubles_for(spec, recipe.objective) +
                                                 6 * spec.parameter_count())};
  if (recipe.optimizer.type->uses_jacobian) {
    const size_t size = NormalEquations::size(recipe);
    memory.matrices = linalg::SharedCholesky::shared_doubles(size);
    memory.per_worker += static_cast<double>(size * simd::line_grain);
    if (NormalEquations::is_dual(recipe)) {
      memory.matrices += static_cast<double>(size) * residual_factors(recipe);
    } else {
      memory.matrices += gram_entries(recipe);
      memory.per_worker += ParameterGram::doubles_per_worker(spec);
    }
    if (!recipe.objective.partials.empty()) {
      memory.per_worker += static_cast<double>(spec.parameter_count() * PanelPass::stride);
    }
  }
  return memory;
}

FullBatchWork full_batch_work(const Recipe& recipe, double tries) {
  const NetworkSpec& spec = recipe.spec;
  const OptimizerOptions& options = recipe.optimizer;
  const auto rows = static_cast<double>(recipe.order.rows);
  const auto parameters = static_cast<double>(spec.parameter_count());
  const auto outputs = static_cast<double>(recipe.residuals_per_row());
  const auto sweeps = static_cast<double>(1 + recipe.objective.distinct(&Partial::input).size());
  const double product = sweeps * rows * 2 * parameters;  // of all layers, one way
  const double forward = product + rows * activation_flops * static_cast<double>(spec.units());
  if (!options.type->uses_jacobian) {
    const auto state = static_cast<double>(options.type->state_floats(spec));
    return {.on_rows = 1.1 * (forward + 2 * product),
            .serial = solve_slowness * state,
            .barriers = 4,
            .short_messages = 6};
  }
  const auto size = static_cast<double>(NormalEquations::size(recipe));
  const double solves = tries * (options.geodesic ? 2.5 * tries : 1);
  const double factorings = tries + (options.bayesian ? 1 : 0);
  FullBatchWork work{
      .on_rows = (2 + 1.5 * solves) * forward +
                 (2 + outputs * std::min(1.0, 4 / sweeps) + 1.5 * solves) * product,
      .on_first_node = (factorings + (options.bayesian ? 1 : 0)) * size * size * size / 3,
      .serial = solve_slowness * solves * 2 * size * size,
      .strips = divide_up(NormalEquations::size(recipe), simd::line_grain),
      .barriers = factorings * size / simd::line_grain + 4 * solves,
      .short_messages = 6 + 6 * solves};
  if (NormalEquations::is_dual(recipe)) {
    const double factors = residual_factors(recipe);
    work.on_rows += solves * (forward + 3 * product);
    work.on_first_node += factorings * size * size * factors;
    work.summed_bytes = 8 * size * factors;
  } else {
    work.on_rows += rows * gram_entries(recipe) * (sweeps > 1 ? outputs : 2);
    work.summed_bytes = 8 * gram_entries(recipe);
  }
  return work;
}

}  // namespace mlptrain
