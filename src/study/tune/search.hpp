#pragma once

#include "base/clock.hpp"
#include "store/logger.hpp"
#include "store/record.hpp"

namespace mlptrain {

/// Collective: settles the folds, the size and the candidates of a new run of `tune`, which only
/// rank 0 gets. Unless the config has a time to turn into a size, no clock and no rank count has a
/// say.
std::optional<Search> plan_search(const Site& site, const Config& config,
                                  const Stopwatch& since_start, Logger& logger);

}  // namespace mlptrain
