#pragma once

#include <map>
#include <string>

#include "config/config.hpp"
#include "config/keys.hpp"

/// A config and its keys, written out.
namespace mlptrain {

/// Each key that is set, with its value as TOML.
using Settings = std::map<std::string, std::string>;

Settings settings_of(Config config);

/// A file that gives the same config again.
std::string write_config(Config config);

/// The reference for all keys, in Markdown.
std::string describe_keys();

}  // namespace mlptrain
