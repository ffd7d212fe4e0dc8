#include <fmt/format.h>
#include <algorithm>
#include "config/describe.hpp"
#include "config/sweep.hpp"
#include "optim/registry.hpp"

namespace mlptrain {
namespace {

struct Dependence {
  std::string key;
  const char* need;
  bool (*is_met)(const Config&);
};

std::vector<Dependence> dependences() {
  std::vector<Dependence> all{
      {"data.whiten", "data.pca", [](const Config& config) { return config.data.pca > 0; }},
      {"train.class_weights", R"(train.loss = "cross_entropy")",
       [](const Config& config) { return config.train.loss == Loss::cross_entropy; }},
      {"validation.split", R"(train.loss = "cross_entropy")",
       [](const Config& config) {
         return config.validation.split != SplitKind::stratified ||
                config.train.loss == Loss::cross_entropy;
       }},
      {"train.output_weights", "a loss for regression",
       [](const Config& config) { return config.train.loss != Loss::cross_entropy; }},
      {"train.derivative_weight", "data.derivatives",
       [](const Config& config) { return !config.data.columns.derivatives.empty(); }},
      {"validation.groups", "validation.fraction or validation.folds",
       [](const Config& config) {
         return config.validation.fraction > 0 || config.validation.folds > 0;
       }},
      {"train.huber_delta", R"(train.loss = "huber")",
       [](const Config& config) { return config.train.loss == Loss::huber; }},
      {"optimizer.weight_decay", R"(optimizer.name = "adamw" or "soap")",
       [](const Config& config) {
         return config.optimizer.type == &adamw_optimizer ||
                config.optimizer.type == &soap_optimizer;
       }},
      {"optimizer.momentum", R"(optimizer.name = "sgd")",
       [](const Config& config) { return config.optimizer.type == &sgd_optimizer; }},
      {"optimizer.cut_every_steps", R"(optimizer.schedule = "step")",
       [](const Config& config) { return config.optimizer.schedule == Schedule::step; }},
      {"optimizer.cut_patience", R"(optimizer.schedule = "plateau")",
       [](const Config& config) { return config.optimizer.schedule == Schedule::plateau; }},
  };
  for (const char* key :
       {"optimizer.damping", "optimizer.damping_decrease", "optimizer.damping_increase",
        "optimizer.geodesic", "optimizer.bayesian"}) {
    all.push_back({key, R"(optimizer.name = "lm")",
                   [](const Config& config) { return config.optimizer.type == &lm_optimizer; }});
  }
  for (const char* key : {"train.batch_size", "train.min_rows_per_rank", "optimizer.learning_rate",
                          "optimizer.schedule", "optimizer.warmup_steps", "optimizer.clip_norm",
                          "optimizer.ema_decay"}) {
    all.push_back({key, "an optimizer that takes batches",
                   [](const Config& config) { return !config.optimizer.type->is_full_batch(); }});
  }
  return all;
}

bool has_kinks(const Config& config) {
  const Activation activation = config.model.activation;
  return !config.model.hidden.empty() &&
         (activation == Activation::relu || activation == Activation::leaky_relu);
}

bool has_kinks_under_lm(const Config& config) {
  return config.optimizer.type == &lm_optimizer && has_kinks(config);
}

}  // namespace

bool is_idle(const Config& config, const std::string& key) {
  static const std::vector<Dependence> all = dependences();
  const auto found = std::ranges::find(all, key, &Dependence::key);
  return found != all.end() && !found->is_met(config);
}

std::vector<std::string> idle_keys(const Config& config, std::span<const Config> some) {
  // A run's own config.toml gives every key, so a default never counts.
  Settings usual = settings_of(default_config());
  Settings given = settings_of(config);
  std::vector<std::string> sentences;
  for (const Dependence& dependence : dependences()) {
    const std::string& key = dependence.key;
    if ((is_swept(config, key) || (config.places.contains(key) && given[key] != usual[key])) &&
        std::none_of(some.begin(), some.end(), dependence.is_met)) {
      sentences.push_back(fmt::format("{} does nothing without {}.", key, dependence.need));
    }
  }
  if (config.validation.folds > 0 && config.places.contains("validation.fraction") &&
      given["validation.fraction"] != usual["validation.fraction"]) {
    sentences.emplace_back("validation.fraction does nothing beside validation.folds.");
  }
  if (config.sweep.halving && !config.searches()) {
    sentences.emplace_back("sweep.halving does nothing without a key to sweep.");
  }
  if (config.tunes() && config.ensemble_members > 1) {
    sentences.emplace_back(
        "ensemble.members does nothing in tune, which chooses its own ensemble.");
  }
  if (config.tune.work > 0 && !config.tunes()) {
    sentences.emplace_back("tune.work does nothing without tune.trials or tune.time.");
  }
  if (std::ranges::any_of(some, has_kinks_under_lm)) {
    sentences.emplace_back(
        "Levenberg-Marquardt stalls early at the kinks of a ReLU. "
        R"(Set model.activation = "silu" or "tanh".)");
  } else if (!config.data.columns.derivatives.empty() && std::ranges::any_of(some, has_kinks)) {
    sentences.emplace_back(
        "A ReLU network's slopes are piecewise constant, and fit data.derivatives poorly. "
        R"(Set model.activation = "silu" or "tanh".)");
  }
  if (!config.data.columns.groups.empty() && config.validation.split == SplitKind::stratified) {
    sentences.emplace_back("validation.groups keeps groups whole, so the split is not stratified.");
  }
  return sentences;
}

}  // namespace mlptrain
