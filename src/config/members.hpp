#pragma once

#include <utility>

#include "config/config.hpp"

/// The models that a sweep or an ensemble trains.
namespace mlptrain {

inline constexpr size_t most_members = 100'000;

/// Such as "sweep.model.hidden" or "sweep.optimizer.learning_rate.log_uniform".
std::string axis_name(const Axis& axis);
/// The reverse, without values.
Axis axis_named(const std::string& name);

/// Throws a `SettingError` if the keys do not describe a job that can run.
void check_job(const Config& config);

size_t count_members(const Config& config);

/// The keys that set a member apart, each with its value.
using Choices = std::vector<std::pair<std::string, config::Value>>;
Choices choices_of(const Config& config, size_t member);

/// The config that trains this member alone.
Config member_config(const Config& config, size_t member);

}  // namespace mlptrain
