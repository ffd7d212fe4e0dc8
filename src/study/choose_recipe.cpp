#include "study/choose_recipe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "optim/registry.hpp"

namespace mlptrain {
namespace {

// Work, in float32 operations. One core with AVX2 does about 6e10 in a second.
constexpr double smooth_run_work = 4e11;
constexpr double noisy_run_work = 6e11;
constexpr double trial_work = 5e10;
// A larger table earns a longer run.
constexpr double rows_within_budget = 8000;

constexpr size_t least_tried_rows = 30;
constexpr size_t most_tried_rows = 8000;
constexpr size_t most_tried_values = 2'000'000;
constexpr size_t most_smooth_tried_rows = 2000;
// A held-out error below this share of the deviation leaves no room for noise.
constexpr double smooth_error = 3e-3;
// Above it, Levenberg-Marquardt must leave this share of the others' error, which on noise it never
// does. It is not asked again where their error is this large.
constexpr double smooth_margin = 0.6;
constexpr double roughest_smooth_error = 0.3;
// On few rows a lower error may be luck, so a recipe must beat those before it by this factor.
constexpr double winning_margin = 0.97;

struct Shape {
  size_t rows;
  size_t inputs;
  size_t outputs;

  [[nodiscard]] double budget(double work) const {
    return work * std::pow(std::max(1.0, static_cast<double>(rows) / rows_within_budget), 0.75);
  }
  [[nodiscard]] double step_work(const OptimizerType& type, const std::vector<size_t>& hidden,
                                 size_t batch) const {
    std::vector widths{inputs};
    widths.insert(widths.end(), hidden.begin(), hidden.end());
    widths.push_back(outputs);
    const Recipe recipe{NetworkSpec(widths), {}, {rows, batch}, {.type = &type, .geodesic = true}};
    // Small layers are bound by their activations and updates, and not by their products.
    const size_t overhead = 50 * (batch * recipe.spec.units() + recipe.spec.parameter_count());
    return recipe.step_flops() + (type.is_full_batch() ? 0 : static_cast<double>(overhead));
  }
};

size_t count_within(double work, double each, size_t least, size_t most) {
  return static_cast<size_t>(
      std::clamp(work / each, static_cast<double>(least), static_cast<double>(most)));
}

// Up to two significant digits.
size_t rounded(size_t count) {
  return count < 100 ? count : 10 * rounded(count / 10);
}

Setting ensemble_of(size_t members) {
  return {"ensemble.members", std::to_string(members),
          "their mean is the model; more ranks train them side by side"};
}

// The widest network that still gets enough steps, and has no more parameters than the rows can
// use.
Proposal smooth_recipe(const Shape& shape, double work, size_t least_steps) {
  std::vector<size_t> hidden(3, 8);
  const auto step_work = [&](size_t width) {
    return shape.step_work(lm_optimizer, std::vector(hidden.size(), width), shape.rows);
  };
  while (step_work(hidden[0] + 1) * static_cast<double>(least_steps) <= work && hidden[0] < 32 &&
         3 * hidden[0] * hidden[0] < shape.rows * shape.outputs) {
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
  if (members > 1) {
    recipe.push_back(ensemble_of(members));
  }
  return recipe;
}

// A way to fit noisy data with batches.
struct NoisyKind {
  const char* title;
  const OptimizerType* optimizer;
  Activation activation;
  size_t bins;
  double weight_decay;
  size_t least_steps;
};

// The first is the safest, and wins a tie.
constexpr std::array noisy_kinds{
    NoisyKind{"AdamW on binned inputs", &adamw_optimizer, Activation::relu, 32, 0.1, 3000},
    NoisyKind{"AdamW", &adamw_optimizer, Activation::relu, 0, 0.1, 3000},
    NoisyKind{"SOAP", &soap_optimizer, Activation::silu, 0, 0.03, 1500}};

struct NoisyPlan {
  NoisyKind kind;
  std::vector<size_t> hidden;
  size_t batch;
  double step_work;
  size_t steps;

  // `ramps` counts the inputs that a number of bins adds.
  NoisyPlan(const NoisyKind& of, Shape shape, double work,
            const std::function<size_t(size_t)>& ramps)
      : kind(of),
        hidden(3, shape.rows >= 50'000 || shape.inputs > 256 ? 128 : 64),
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

  [[nodiscard]] Proposal recipe() const {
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
};

class Chooser {
 public:
  Chooser(const Config& config, const Shape& shape)
      : classifies_(config.train.loss == Loss::cross_entropy),
        fits_(config, shape.rows,
              std::clamp<size_t>(most_tried_values / (shape.inputs + shape.outputs), 200,
                                 most_tried_rows)),
        shape_{shape.rows, fits_.inputs(), shape.outputs},
        tried_{fits_.rows(), fits_.inputs(), shape.outputs},
        splits_(tried_.rows < 1000   ? 3
                : tried_.rows < 2500 ? 2
                                     : 1) {}

  ChosenRecipe choose() {
    if (tried_.rows < least_tried_rows) {
      return {
          {"There are too few rows for trial fits, so this is the recipe that suits most tables."},
          noisy_run(noisy_kinds[0])};
    }
    const double smooth = classifies_ ? HUGE_VAL : try_smooth(1);
    if (smooth < smooth_error) {
      return smooth_run(1);
    }
    const NoisyKind* best = noisy_kinds.data();
    double lowest = HUGE_VAL;
    for (const NoisyKind& kind : noisy_kinds) {
      const NoisyPlan trial = plan(kind, tried_, trial_work / static_cast<double>(splits_));
      if (kind.bins == 0 || trial.kind.bins > 0) {
        const double error = note(kind.title, fits_.run(trial.recipe(), splits_));
        if (error < winning_margin * lowest) {
          best = &kind;
          lowest = error;
        }
      }
    }
    // Levenberg-Marquardt starts slowly on a wavy function, and then gains far more from a long
    // run.
    const double to_beat = smooth_margin * lowest;
    if (lowest < roughest_smooth_error && smooth < HUGE_VAL &&
        (smooth < to_beat || try_smooth(2) < to_beat)) {
      return smooth_run(0.85);
    }
    return {reasons(fmt::format("So the data counts as noisy or rough, and gets {}.", best->title)),
            noisy_run(*best)};
  }

 private:
  [[nodiscard]] NoisyPlan plan(const NoisyKind& kind, const Shape& shape, double work) const {
    return {kind, shape, work, [&](size_t bins) { return fits_.ramps(bins); }};
  }

  double note(const char* title, double error) {
    errors_.push_back(std::isfinite(error) ? fmt::format("  {:<8.2g} {}", error, title)
                                           : fmt::format("  failed   {}", title));
    return error;
  }

  double try_smooth(size_t effort) {
    const Shape shape{std::min(tried_.rows, effort * most_smooth_tried_rows), tried_.inputs,
                      tried_.outputs};
    const size_t least_steps = 30 * effort;
    const double work = trial_work * static_cast<double>(effort);
    if (shape.step_work(lm_optimizer, {8, 8, 8}, shape.rows) * static_cast<double>(least_steps) >
        3 * work) {
      return HUGE_VAL;
    }
    Proposal trial = smooth_recipe(shape, work, least_steps);
    trial.insert(trial.end(), {{"ensemble.members", "1"}, {"validation.patience", "15"}});
    return note(effort > 1 ? "Levenberg-Marquardt, for longer" : "Levenberg-Marquardt",
                fits_.run(trial, shape.rows < 500 ? splits_ : 1, shape.rows));
  }

  [[nodiscard]] std::vector<std::string> reasons(const std::string& verdict) const {
    std::vector lines{fmt::format(
        "Short trial fits on {} left {} on held-out ones:",
        tried_.rows < shape_.rows * 9 / 10 ? "a sample of the rows" : "these rows",
        classifies_ ? "this cross-entropy" : "this RMSE, over the target's deviation,")};
    lines.insert(lines.end(), errors_.begin(), errors_.end());
    lines.push_back(verdict);
    return lines;
  }

  [[nodiscard]] ChosenRecipe smooth_run(double share_left) const {
    Proposal recipe = smooth_recipe(shape_, share_left * shape_.budget(smooth_run_work), 110);
    recipe.insert(recipe.begin(), hold_out(shape_.rows < 2000 ? 0.1 : 0.05));
    return {reasons("So the data counts as smooth, and gets Levenberg-Marquardt."), recipe};
  }

  [[nodiscard]] Proposal noisy_run(const NoisyKind& kind) const {
    const double work = shape_.budget(noisy_run_work);
    const NoisyPlan run = plan(kind, shape_, work / 3);
    Proposal recipe = run.recipe();
    recipe.insert(recipe.begin(), hold_out(shape_.rows < 50 ? 0.2 : 0.1));
    recipe.push_back(
        ensemble_of(count_within(work, run.step_work * static_cast<double>(run.steps), 3, 10)));
    return recipe;
  }

  static Setting hold_out(double fraction) {
    return {"validation.fraction", fmt::format("{}", fraction),
            R"(of the rows, held out; for a time series, add split = "tail")"};
  }

  bool classifies_;
  TrialFits fits_;
  Shape shape_;
  Shape tried_;
  size_t splits_;
  std::vector<std::string> errors_;
};

}  // namespace

ChosenRecipe choose_recipe(const Config& config, size_t rows, size_t inputs, size_t outputs) {
  return Chooser(config, {rows, inputs, outputs}).choose();
}

}  // namespace mlptrain
