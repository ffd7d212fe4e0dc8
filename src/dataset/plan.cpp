#include "dataset/plan.hpp"

#include <fmt/format.h>
#include <cfloat>
#include <cmath>
#include "base/text.hpp"

namespace mlptrain {
namespace {

constexpr size_t most_reports = 100;

// A validation row costs a third of a training row, so this keeps validation to about 2%.
constexpr size_t training_rows_per_validation_row = 16;

// Up to two significant digits.
size_t round_number(size_t value) {
  size_t unit = 1;
  while (value > 100 * unit) {
    unit *= 10;
  }
  return round_up(value, unit);
}

size_t default_report_interval(const Config& config, const Plan& plan) {
  if (config.train.epochs > 0) {
    return divide_up(config.train.epochs, most_reports) * plan.order(config).steps_per_epoch();
  }
  const size_t affordable =
      training_rows_per_validation_row * plan.data.validation_rows / plan.pins.batch_size;
  return round_number(
      std::max({size_t{1}, affordable, divide_up(config.train.steps, most_reports)}));
}

size_t default_tile_rows(const Config::TrainSection& train, size_t batch_size, size_t ranks) {
  if (train.min_rows_per_rank * ranks > train.batch_size) {
    return std::min(train.min_rows_per_rank, divide_up(batch_size, ranks));
  }
  return std::max<size_t>(32, round_up(divide_up(batch_size, 8), line_floats));
}

size_t base_batch_size(const Config& config) {
  return config.base_batch_size > 0 ? config.base_batch_size : config.train.batch_size;
}

double rate_factor(const Config& config, size_t batch_size) {
  const double ratio =
      static_cast<double>(batch_size) / static_cast<double>(base_batch_size(config));
  return config.batch_scaling == BatchScaling::none   ? 1
         : config.batch_scaling == BatchScaling::sqrt ? std::sqrt(ratio)
                                                      : ratio;
}

Objective objective_of(const Config& config, const Plan& plan) {
  const size_t outputs = plan.data.outputs;
  const Config::TrainSection& train = config.train;
  const bool classifies = train.loss == Loss::cross_entropy;
  Objective objective(train.loss, train.huber_delta);
  objective.has_row_weights = !config.data.columns.weights.empty();
  objective.partials = plan.data.partials;
  objective.partial_weight = train.derivative_weight;
  if (!objective.partials.empty() && config.model.dropout > 0) {
    throw SettingError("data.derivatives", "slopes cannot be fitted with model.dropout",
                       "Remove one of the two.");
  }

  std::vector<double> weights = classifies ? train.class_weights : train.output_weights;
  for (size_t i = 0; train.balances_classes && i < plan.data.class_counts.size(); ++i) {
    weights.push_back(
        static_cast<double>(plan.data.training_rows) /
        static_cast<double>(outputs * std::max<size_t>(1, plan.data.class_counts[i])));
  }
  if (!weights.empty() && weights.size() != outputs) {
    throw SettingError(classifies ? "train.class_weights" : "train.output_weights",
                       fmt::format("it has {} for {}", count_of(weights.size(), "weight"),
                                   count_of(outputs, classifies ? "class" : "target")),
                       "Give one for each.");
  }
  if (!weights.empty() && std::ranges::max(weights) < FLT_MIN) {
    throw SettingError(classifies ? "train.class_weights" : "train.output_weights",
                       "every weight is 0, so nothing would be learnt", "Raise at least one.");
  }
  const bool halves = train.loss == Loss::mse && train.reduction == Reduction::half_sum;
  weights.resize(halves ? outputs : weights.size(), 1);
  for (const double weight : weights) {
    objective.output_weights.push_back(
        static_cast<float>(halves ? weight * static_cast<double>(outputs) / 2 : weight));
  }
  return objective;
}

}  // namespace

Order Plan::order(const Config& config) const {
  if (config.optimizer.type->is_full_batch()) {
    return {.rows = data.training_rows,
            .batch_size = round_up(data.training_rows, config.data.shards),
            .shards = config.data.shards};
  }
  return {data.training_rows, pins.batch_size,    config.train.shuffle, config.train.drop_last,
          config.seed,        config.data.shards, data.window};
}

size_t Plan::steps(const Config& config) const {
  return config.train.epochs > 0 ? config.train.epochs * order(config).steps_per_epoch()
                                 : config.train.steps;
}

NetworkSpec Plan::spec(const Config& config) const {
  std::vector<size_t> widths{data.inputs};
  widths.insert(widths.end(), config.model.hidden.begin(), config.model.hidden.end());
  widths.push_back(data.outputs);
  return NetworkSpec(widths, config.model.activation, config.model.dropout);
}

Recipe Plan::recipe(const Config& config) const {
  Objective objective = objective_of(config, *this);
  Recipe recipe{spec(config),
                std::move(objective),
                order(config),
                config.optimizer,
                config.engine.reproducible ? pins.tile_rows : 0,
                pins.weighs_validation};
  recipe.optimizer.learning_rate *= rate_factor(config, pins.batch_size);
  recipe.optimizer.final_learning_rate *= rate_factor(config, pins.batch_size);
  recipe.optimizer.schedule_steps = pins.schedule_steps;
  return recipe;
}

Plan first_plan(const Config& config, const DatasetSizes& data, size_t ranks) {
  Plan plan{data};
  if (config.validation.patience > 0 && plan.data.validation_rows == 0) {
    throw SettingError("validation.patience", "there are no validation rows to stop by",
                       "Set validation.fraction above 0, or validation.file.");
  }
  const size_t shards = config.data.shards;
  const size_t wanted = std::max(config.train.batch_size, config.train.min_rows_per_rank * ranks);
  plan.pins.batch_size =
      config.optimizer.type->is_full_batch()
          ? plan.data.training_rows
          : std::min(round_up(wanted, shards), plan.data.training_rows / shards * shards);
  plan.pins.tile_rows = std::min(
      plan.pins.batch_size, config.train.tile_rows > 0
                                ? config.train.tile_rows
                                : default_tile_rows(config.train, plan.pins.batch_size, ranks));
  plan.pins.schedule_steps =
      config.optimizer.schedule_steps > 0 ? config.optimizer.schedule_steps : plan.steps(config);
  plan.pins.report_every = config.validation.every_steps > 0
                               ? config.validation.every_steps
                               : default_report_interval(config, plan);
  return plan;
}

Config Plan::resolve(Config config) const {
  config.validation.every_steps = pins.report_every;
  if (config.batch_scaling != BatchScaling::none) {
    config.base_batch_size = base_batch_size(config);
  }
  if (data.is_catalogued) {
    config.data.shuffle_window = data.window;
    // Folds differ in size, so none has a limit for all. With groups, a limit could move the split.
    config.validation.max_rows = config.validation.folds > 0 || !config.data.columns.groups.empty()
                                     ? config.validation.max_rows
                                     : data.validation_rows;
  }
  if (!config.optimizer.type->is_full_batch()) {
    config.train.tile_rows = pins.tile_rows;
    config.train.batch_size = pins.batch_size;
  }
  config.train.min_rows_per_rank = 0;
  if (pins.schedule_steps != steps(config)) {
    config.optimizer.schedule_steps = pins.schedule_steps;
  }
  return config;
}

}  // namespace mlptrain
