#pragma once

#include "config/config.hpp"

namespace mlptrain {

/// A sentence for each key that the config sets or sweeps, but that no member is affected by.
std::vector<std::string> idle_keys(const Config& config);

}  // namespace mlptrain
