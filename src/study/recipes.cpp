#include "study/recipes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <bit>

namespace mlptrain {
namespace {

// Up to two significant digits.
size_t rounded(size_t count) {
  return count < 100 ? count : 10 * rounded(count / 10);
}

size_t noisy_width(const TableShape& shape) {
  constexpr size_t most_first_weights = 1 << 22;
  const size_t wanted = shape.rows >= 50'000 || shape.inputs > 256 ? 128 : 64;
  return std::clamp<size_t>(std::bit_floor(most_first_weights / shape.inputs), 16, wanted);
}

}  // namespace

double TableShape::growth() const {
  return std::pow(std::max(1.0, static_cast<double>(rows) / 8000), 0.75);
}

double TableShape::step_work(const OptimizerType& type, const std::vector<size_t>& hidden,
                             size_t batch) const {
  std::vector widths{inputs};
  widths.insert(widths.end(), hidden.begin(), hidden.end());
  widths.push_back(outputs);
  Recipe recipe{NetworkSpec(widths), {}, {rows, batch}, {.type = &type, .geodesic = true}};
  recipe.objective.partials = partials;
  // Small layers are bound by their activations and updates, and not by their products.
  const size_t overhead = 50 * (batch * recipe.spec.units() + recipe.spec.parameter_count());
  return recipe.step_flops() + (type.is_full_batch() ? 0 : static_cast<double>(overhead));
}

size_t count_within(double work, double each, size_t least, size_t most) {
  return static_cast<size_t>(
      std::clamp(work / each, static_cast<double>(least), static_cast<double>(most)));
}

Setting ensemble_of(size_t members) {
  return {"ensemble.members", std::to_string(members),
          "their mean is the model; more ranks train them side by side"};
}

Proposal smooth_recipe(const TableShape& shape, double work, const SmoothKind& kind) {
  const size_t least_steps = kind.least_steps;
  std::vector<size_t> hidden(kind.layers, 8);
  const auto step_work = [&](size_t width) {
    return shape.step_work(lm_optimizer, std::vector(hidden.size(), width), shape.rows);
  };
  while (step_work(hidden[0] + 1) * static_cast<double>(least_steps) <= work &&
         hidden[0] < kind.widest &&
         kind.layers * hidden[0] * hidden[0] <
             shape.rows * (shape.outputs + shape.partials.size())) {
    hidden.assign(hidden.size(), hidden[0] + 1);
  }
  const size_t steps =
      rounded(count_within(work, step_work(hidden[0]), least_steps / 2, 2 * least_steps));
  const size_t members =
      count_within(work, step_work(hidden[0]) * static_cast<double>(steps), 1, 8);
  Proposal recipe{
      {"validation.every_steps", "1"},
      {"validation.patience", "40", "steps without a better loss; the best weights are kept"},
      {"model.hidden", fmt::format("{}", hidden), "as wide as these rows and a short run allow"},
      {"model.activation", R"("tanh")", "smooth, as Levenberg-Marquardt needs"},
      {"model.init", R"("fan_in")"},
      {"model.random_biases", "true"},
      {"train.steps", std::to_string(steps),
       "each on all rows; more steps and wider layers gain digits"},
      {"optimizer.name", R"("lm")", "Levenberg-Marquardt"},
      {"optimizer.damping", std::to_string(rounded(divide_up(shape.rows, 4))),
       "so that the first steps are cautious"}};
  if (!shape.partials.empty()) {
    recipe.push_back({"train.derivative_weight", "0.1",
                      "a slope's error is a few times a value's, so both then count alike"});
  }
  if (members > 1) {
    recipe.push_back(ensemble_of(members));
  }
  return recipe;
}

NoisyPlan::NoisyPlan(const NoisyKind& of, TableShape shape, double work, const CountRamps& ramps)
    : kind(of),
      hidden(3, noisy_width(shape)),
      batch(std::min<size_t>(shape.rows, shape.rows >= 200'000  ? 512
                                         : shape.rows >= 20'000 ? 256
                                                                : 128)) {
  constexpr size_t most_ramps = 600;
  constexpr double most_ramp_bytes = 1e9;
  while (kind.bins > 0 &&
         (ramps(kind.bins) > most_ramps ||
          4 * static_cast<double>(ramps(kind.bins) * shape.rows) > most_ramp_bytes)) {
    kind.bins = kind.bins > 4 ? kind.bins / 2 : 0;
  }
  shape.inputs += ramps(kind.bins);
  step_work = shape.step_work(*kind.optimizer, hidden, batch);
  const size_t wanted = std::max(kind.least_steps, 100 * shape.rows / batch);
  steps = rounded(count_within(work, step_work, 100, wanted));
}

Proposal NoisyPlan::recipe() const {
  Proposal recipe;
  if (kind.optimizer != &soap_optimizer) {
    recipe.push_back({"data.scale", R"("robust")",
                      "by medians and quartiles, so that outliers count for little"});
  }
  if (kind.bins > 0) {
    recipe.push_back({"data.bins", std::to_string(kind.bins),
                      "steps at each input's quantiles, which find thresholds"});
  }
  recipe.insert(recipe.end(),
                {{"validation.every_steps", std::to_string(std::max<size_t>(1, steps / 100))},
                 {"validation.patience", "40",
                  "validations without a better loss; the best weights are kept"},
                 {"model.hidden", fmt::format("{}", hidden)},
                 {"model.activation", fmt::format("\"{}\"", activation_name(kind.activation))},
                 {"model.init", R"("fan_in")"},
                 {"train.steps", std::to_string(steps), "at most"},
                 {"train.batch_size", std::to_string(batch)},
                 {"optimizer.name", fmt::format("\"{}\"", kind.optimizer->name)},
                 {"optimizer.learning_rate", hidden[0] > 64 ? "0.005" : "0.01"},
                 {"optimizer.schedule", R"("cosine")"},
                 {"optimizer.warmup_steps", "20"},
                 {"optimizer.beta2", "0.99"},
                 {"optimizer.weight_decay",
                  fmt::format("{:.2g}", kind.weight_decay *
                                            std::min(1.0, 6000 / static_cast<double>(steps)))},
                 {"optimizer.ema_decay", steps > 20'000 ? "0.999" : "0.99",
                  "the model is a moving average of the weights"}});
  return recipe;
}

}  // namespace mlptrain
