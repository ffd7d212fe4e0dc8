#pragma once

#include <utility>

#include "config/config.hpp"

/// The trials that a config describes. A candidate is one combination of the swept values, and has
/// a trial for each fold and member of its ensemble. A plain config is one candidate of one trial.
namespace mlptrain {

inline constexpr size_t most_members = 100'000;
/// `tune` trains several times as many networks as it has settings.
inline constexpr size_t most_tuned = 30'000;

/// Such as "sweep.model.hidden" or "sweep.optimizer.learning_rate.log_uniform".
std::string axis_name(const Axis& axis);
/// The reverse, without values.
Axis axis_named(const std::string& name);

bool is_axis_name(const std::string& name);
bool is_swept(const Config& config, const std::string& key);

/// Throws a `SettingError` unless the keys describe trials that can run.
void check_sweep(const Config& config);

/// The combinations of the swept values. Infinite if an axis is a range.
double grid_size(const Config& config);
size_t count_candidates(const Config& config);

/// The keys that set a candidate or a trial apart, each with its value.
using Choices = std::vector<std::pair<std::string, config::Value>>;
Choices choices_of(const Config& config, size_t candidate);

/// The config with these values, and without its search.
Config with_choices(const Config& config, const Choices& choices);
/// The config that trains this candidate alone.
inline Config candidate_config(const Config& config, size_t candidate) {
  return with_choices(config, choices_of(config, candidate));
}

/// Whether the key only says which random numbers to draw, so that its best value is mere luck.
inline bool is_seed(const std::string& key) {
  return key == "seed" || key == "validation.seed";
}

/// The seed of one of a candidate's trials.
inline size_t seed_of(const Config& candidate, size_t repeat) {
  return (candidate.seed + repeat) & INT64_MAX;
}

}  // namespace mlptrain
