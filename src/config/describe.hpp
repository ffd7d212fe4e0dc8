#pragma once

#include <map>
#include <string>

#include "config/config.hpp"
#include "config/keys.hpp"

/// A config and its keys, written out.
namespace mlptrain {

/// Each key that is set, with its value.
using Settings = std::map<std::string, config::Value>;

Settings settings_of(Config config);
/// Nothing if the key is not set.
std::optional<config::Value> value_of(const Settings& settings, const std::string& key);

/// A file that gives the same config again.
std::string write_config(Config config);

/// The reference for all keys, in Markdown.
std::string describe_keys();

/// Whether the key has no effect on a config without a sweep.
bool is_idle(const Config& config, const std::string& key);
/// A sentence for each key that the config sets or sweeps, but that none of these, which are
/// some of its candidates, is affected by.
std::vector<std::string> idle_keys(const Config& config, std::span<const Config> some);

}  // namespace mlptrain
