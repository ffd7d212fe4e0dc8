#pragma once

#include <array>
#include "config/config.hpp"

namespace mlptrain {

inline constexpr std::array like_names{"none", "keras", "pytorch", "sklearn", "matlab", "fitnet"};

/// Sets each key that any tool has a default for, unless the config gives it.
void apply_like(Config& config);

/// Whether `like` decides this key, which the config then leaves out.
bool follows_like(const Config& config, const std::string& key);

/// Whether the key has no one value, because a sweep over `like` decides it.
bool follows_swept_like(const Config& config, const std::string& key);

/// Whether the config gives the key, its rival, or a `like` that has a value for it.
bool is_given(const Config& config, const std::string& key);

/// What `like` has changed, such as "train.batch_size = 32".
std::vector<std::string> changes_by_like(Config config);

}  // namespace mlptrain
