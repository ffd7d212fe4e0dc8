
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
  return {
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
      {"train.huber_delta", R"(train.loss = "huber")",
       [](const Config& config) { return config.train.loss == Loss::huber; }},
      {"optimizer.weight_decay", R"(optimizer.name = "adamw")",
       [](const Config& config) { return config.optimizer.type == &adamw_optimizer; }},
      {"optimizer.momentum", R"(optimizer.name = "sgd")",
       [](const Config& config) { return config.optimizer.type == &sgd_optimizer; }},
      {"optimizer.cut_every_steps", R"(optimizer.schedule = "step")",
       [](const Config& config) { return config.optimizer.schedule == Schedule::step; }},
      {"optimizer.cut_patience", R"(optimizer.schedule = "plateau")",
       [](const Config& config) { return config.optimizer.schedule == Schedule::plateau; }},
  };
}

}  // namespace

std::vector<std::string> idle_keys(const Config& config) {
  constexpr size_t most_examined = 256;
  const size_t candidates = count_candidates(config);
  std::vector<Config> some;
  for (size_t i = 0; i < std::min(candidates, most_examined); ++i) {
    some.push_back(candidate_config(
        config, share(candidates, {i, std::min(candidates, most_examined)}).begin));
  }
  // A run's own config.toml gives every key, so a default never counts.
  Settings usual = settings_of(default_config());
  Settings given = settings_of(config);
  std::vector<std::string> sentences;
  for (const Dependence& dependence : dependences()) {
    const std::string& key = dependence.key;
    if ((is_swept(config, key) || given[key] != usual[key]) &&
        std::none_of(some.begin(), some.end(), dependence.is_met)) {
      sentences.push_back(fmt::format("{} does nothing without {}.", key, dependence.need));
    }
  }
  return sentences;
}

}  // namespace mlptrain
