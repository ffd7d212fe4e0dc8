#include "study/tune/space.hpp"

#include <fmt/ranges.h>

#include "config/like.hpp"
#include "study/step_time.hpp"

namespace mlptrain {
namespace {

// The first rung takes a ninth of these.
constexpr size_t least_batch_steps = 90;
constexpr size_t least_full_batch_steps = 18;
// A network is narrowed until it gets this many.
constexpr size_t fair_batch_steps = 1500;
// Every fold of every encoding is a table on each node.
constexpr double most_table_bytes = 5e8;

// What a draw changes in the recipe of its kind.
struct Variation {
  const OptimizerType* optimizer;
  bool is_robust;
  size_t bins;
  Activation activation;
  size_t width;
  size_t layers;
  double rate;
  double weight_decay;
  double dropout = 0;
  double batch_factor = 1;
};

const std::array short_list{
    Variation{&soap_optimizer, true, 8, Activation::silu, 64, 3, 0.006, 0.1},
    Variation{&adamw_optimizer, true, 8, Activation::gelu, 128, 2, 0.005, 0.3, 0.1},
    Variation{&soap_optimizer, false, 0, Activation::gelu, 96, 4, 0.006, 0.02, 0, 2}};

// Successive numbers of one candidate's stream.
class Dice {
 public:
  explicit Dice(Random random) : random_(random) {}

  double uniform() { return random_.uniform(count_++, 0, 1); }
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform()); }
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return std::data(values)[static_cast<size_t>(uniform() * static_cast<double>(values.size()))];
  }

 private:
  Random random_;
  size_t count_ = 0;
};

class Drawing {
 public:
  Drawing(const SearchSpace& space, double work)
      : space_(space),
        config_(space.config),
        shape_{space.sizes.training_rows, space.sizes.inputs, space.sizes.outputs,
               space.sizes.partials},
        work_(work) {}

  // What `init` would write, for the optimizer that these choices and the config leave.
  [[nodiscard]] Settings usual(const Choices& choices) const {
    const bool is_full_batch = is_given(config_, "optimizer.name")
                                   ? with_choices(config_, choices).optimizer.type->is_full_batch()
                                   : space_.usual == nullptr;
    return completed(is_full_batch
                         ? smooth_recipe(shape_, work_, {.widest = widest(3)})
                         : noisy(space_.usual != nullptr ? *space_.usual : noisy_kinds[2]),
                     choices);
  }

  [[nodiscard]] Settings built_in(size_t index) const {
    Dice dice(Random(config_.sweep.sample_seed, Stream::search).fork(index));
    if (index == 0) {
      return usual({});
    }
    if (space_.usual == nullptr) {
      return completed(random_smooth(dice));
    }
    const size_t others = noisy_kinds.size() - 1;
    if (index <= others) {
      const size_t own = space_.usual - noisy_kinds.data();
      return completed(noisy(noisy_kinds.at((own + index) % noisy_kinds.size())));
    }
    if (index <= others + short_list.size()) {
      return varied(short_list.at(index - others - 1));
    }
    const bool tries_lm = index % 8 == 6 && allows_lm(config_) &&
                          !is_given(config_, "optimizer.name") &&
                          shape_.step_work(lm_optimizer, {8, 8}, shape_.rows) * 60 < work_;
    return tries_lm ? completed(random_smooth(dice)) : varied(random_variation(dice));
  }

 private:
  // Each rank holds the matrix of its own trial, so that stays under about 80 MB.
  static size_t widest(size_t layers) {
    return static_cast<size_t>(std::sqrt(2800 / static_cast<double>(layers - 1)));
  }

  [[nodiscard]] size_t count_ramps(size_t bins) const {
    return space_.ramps && bins > 0 ? space_.ramps(bins) : 0;
  }

  [[nodiscard]] NoisyPlan plan_of(const NoisyKind& kind) const {
    NoisyPlan plan(kind, shape_, work_, [&](size_t bins) { return count_ramps(bins); });
    const auto bytes = [&] {
      const size_t rows = shape_.rows + space_.sizes.validation_rows;
      return static_cast<double>(sizeof(float) * space_.folds * rows *
                                 (shape_.inputs + count_ramps(plan.kind.bins)));
    };
    while (plan.kind.bins > 0 && (count_ramps(plan.kind.bins) == 0 || bytes() > most_table_bytes)) {
      plan.kind.bins = plan.kind.bins > 4 ? plan.kind.bins / 2 : 0;
    }
    return plan;
  }

  [[nodiscard]] Proposal noisy(const NoisyKind& kind) const { return plan_of(kind).recipe(); }

  [[nodiscard]] Proposal random_smooth(Dice& dice) const {
    const size_t layers = dice.one_of<size_t>({2, 2, 3, 3, 4});
    const size_t steps = dice.one_of<size_t>({70, 110, 170, 260});
    Proposal proposal = smooth_recipe(shape_, work_, {steps, layers, widest(layers)});
    if (const std::string name = dice.one_of({"tanh", "tanh", "silu", "gelu"}); name != "tanh") {
      proposal.insert(proposal.end(),
                      {{"model.activation", '"' + name + '"'}, {"model.init", R"("he")"}});
    }
    if (space_.usual != nullptr) {
      proposal.push_back({"optimizer.bayesian", "true"});
    }
    return proposal;
  }

  // Half of the draws keep the optimizer that `init` chose, and half its encoding.
  [[nodiscard]] Variation random_variation(Dice& dice) const {
    const NoisyKind& own = *space_.usual;
    Variation drawn{};
    drawn.optimizer =
        dice.one_of({own.optimizer, own.optimizer, &adamw_optimizer, &soap_optimizer});
    const bool keeps_encoding = dice.uniform() < 0.5;
    const auto [is_robust, bins] =
        dice.one_of<std::pair<bool, size_t>>({{false, 0}, {true, 0}, {true, 8}, {true, 32}});
    drawn.is_robust = keeps_encoding ? own.optimizer != &soap_optimizer : is_robust;
    drawn.bins = keeps_encoding ? own.bins : bins;
    drawn.activation =
        dice.one_of({own.activation, Activation::relu, Activation::silu, Activation::gelu});
    drawn.width = dice.one_of<size_t>({32, 48, 64, 96, 128, 192, 256});
    drawn.layers = dice.one_of<size_t>({2, 3, 3, 4});
    drawn.rate = dice.log_uniform(0.003, 0.025) * std::sqrt(64 / static_cast<double>(drawn.width));
    drawn.weight_decay = dice.log_uniform(0.005, 0.5);
    drawn.dropout = dice.one_of({0.0, 0.0, 0.0, 0.0, 0.0, 0.05, 0.1, 0.2});
    drawn.batch_factor = dice.one_of({drawn.optimizer == &soap_optimizer ? 2 : 0.5, 1.0, 1.0, 2.0});
    return drawn;
  }

  [[nodiscard]] Settings varied(Variation drawn) const {
    const NoisyPlan plan = plan_of(
        {"", drawn.optimizer, drawn.activation, drawn.bins, drawn.weight_decay, fair_batch_steps});
    const auto batch = std::min(
        shape_.rows,
        static_cast<size_t>(std::ceil(drawn.batch_factor * static_cast<double>(plan.batch))));
    TableShape binned = shape_;
    binned.inputs += count_ramps(plan.kind.bins);
    while (drawn.width > 32 &&
           binned.step_work(*drawn.optimizer, std::vector(drawn.layers, drawn.width), batch) *
                   fair_batch_steps >
               work_) {
      drawn.width -= 16;
    }
    Proposal proposal = plan.recipe();
    proposal.insert(proposal.end(),
                    {{"data.scale", drawn.is_robust ? R"("robust")" : R"("standard")"},
                     {"model.hidden", fmt::format("{}", std::vector(drawn.layers, drawn.width))},
                     {"model.dropout", fmt::format("{:.2f}", drawn.dropout)},
                     {"train.batch_size", std::to_string(batch)},
                     {"optimizer.learning_rate", fmt::format("{:.1e}", drawn.rate)}});
    return completed(proposal);
  }

  [[nodiscard]] bool is_open(const std::string& key) const {
    const bool encodes = key == "data.scale" || key == "data.bins";
    const bool is_inherited = !config_.model.init_from.empty() &&
                              (encodes || key == "model.hidden" || key == "model.activation");
    const bool hinders_slopes = !shape_.partials.empty() && (encodes || key == "model.dropout");
    return !is_given(config_, key) && !hinders_slopes && !is_inherited &&
           !(encodes && !space_.ramps) && !key.starts_with("validation.") &&
           !key.starts_with("ensemble.");
  }

  [[nodiscard]] Settings completed(const Proposal& proposal, const Choices& choices = {}) const {
    Settings settings{{"data.scale", {"standard"}}};
    for (const Setting& setting : proposal) {
      settings[setting.key] = config::parse_value(setting.value).value_or(config::Value{});
    }
    std::erase_if(settings, [&](const auto& setting) { return !is_open(setting.first); });
    if (const auto activation = settings.find("model.activation");
        !shape_.partials.empty() && activation != settings.end() &&
        activation->second == config::Value{"relu"}) {
      activation->second = {"silu"};
    }
    settings.insert(choices.begin(), choices.end());

    const Config own = with_choices(config_, space_.choices_of(settings));
    std::erase_if(settings, [&](const auto& setting) {
      return is_open(setting.first) && is_idle(own, setting.first);
    });
    if (is_open("train.steps")) {
      const Recipe recipe = first_plan(own, space_.sizes_for(own), 1).recipe(own);
      const size_t least = recipe.is_full_batch() ? least_full_batch_steps : least_batch_steps;
      settings["train.steps"] = {
          static_cast<std::int64_t>(count_within(work_, step_work(recipe), least, 1'000'000'000))};
    }
    return settings;
  }

  const SearchSpace& space_;
  const Config& config_;
  TableShape shape_;
  double work_;
};

}  // namespace

bool allows_lm(const Config& config) {
  const auto gives = [&](const char* key) { return is_given(config, key); };
  const bool has_kinks = config.model.activation == Activation::relu ||
                         config.model.activation == Activation::leaky_relu;
  size_t hidden_weights = 0;
  for (size_t i = 1; i < config.model.hidden.size(); ++i) {
    hidden_weights += config.model.hidden[i - 1] * config.model.hidden[i];
  }
  return config.train.loss != Loss::cross_entropy && !config.engine.reproducible &&
         config.model.dropout == 0 && !is_swept(config, "model.dropout") &&
         config.model.init_from.empty() && !(gives("model.activation") && has_kinks) &&
         !(gives("model.hidden") && (hidden_weights > 3000 || is_swept(config, "model.hidden"))) &&
         std::ranges::none_of(
             std::array{"train.steps", "train.batch_size", "optimizer.learning_rate",
                        "optimizer.schedule", "optimizer.weight_decay"},
             gives);
}

double SearchSpace::usual_work() const {
  const TableShape shape{sizes.training_rows + sizes.validation_rows, sizes.inputs, sizes.outputs,
                         sizes.partials};
  if (usual == nullptr) {
    const Proposal recipe = smooth_recipe(shape, shape.smooth_run_work());
    const auto members = std::ranges::find(recipe, "ensemble.members", &Setting::key);
    return shape.smooth_run_work() / (members != recipe.end() ? std::stod(members->value) : 1);
  }
  const NoisyPlan plan(*usual, shape, shape.noisy_run_work() / 3,
                       [&](size_t bins) { return ramps && bins > 0 ? ramps(bins) : 0; });
  return plan.step_work * static_cast<double>(plan.steps);
}

std::vector<Settings> SearchSpace::draw(size_t count, double work) const {
  Config sweep = config;
  std::erase_if(sweep.sweep.axes, [](const Axis& axis) { return is_seed(axis.key); });
  sweep.sweep.samples = grid_size(sweep) > static_cast<double>(count) ? count : 0;
  const Drawing drawing(*this, work);
  std::vector<Settings> candidates;
  if (!sweep.sweep.axes.empty()) {
    for (size_t i = 0; i < count_candidates(sweep); ++i) {
      candidates.push_back(drawing.usual(mlptrain::choices_of(sweep, i)));
    }
    return candidates;
  }
  std::set<std::string> known;
  for (size_t i = 0, repeats = 0; candidates.size() < count && repeats < 100; ++i) {
    Settings candidate = drawing.built_in(i);
    std::string name;
    for (const auto& [key, value] : candidate) {
      name += key + config::to_toml(value);
    }
    repeats = known.insert(name).second ? 0 : repeats + 1;
    if (repeats == 0) {
      candidates.push_back(std::move(candidate));
    }
  }
  return candidates;
}

Choices SearchSpace::choices_of(const Settings& candidate) const {
  Choices choices(candidate.begin(), candidate.end());
  choices.insert(choices.end(), shared.begin(), shared.end());
  return choices;
}

DatasetSizes SearchSpace::sizes_for(const Config& candidate) const {
  DatasetSizes own = sizes;
  own.inputs += ramps && candidate.data.bins > 0 ? ramps(candidate.data.bins) : 0;
  return own;
}

}  // namespace mlptrain
