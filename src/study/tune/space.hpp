#pragma once

#include "config/sweep.hpp"
#include "store/record.hpp"
#include "study/recipes.hpp"

namespace mlptrain {

/// Whether Levenberg-Marquardt can work with the keys that the config gives.
bool allows_lm(const Config& config);

/// The settings that `tune` may try on one data set. None has a key that the config gives.
struct SearchSpace {
  const Config& config;
  Settings shared;
  size_t folds;
  DatasetSizes sizes;      ///< Of one fold, before any bins.
  CountRamps ramps;        ///< Empty if the inputs may not be binned.
  const NoisyKind* usual;  ///< What `init` has chosen. Null for smooth data.

  /// What `init` spends on one network.
  [[nodiscard]] double usual_work() const;
  /// Up to `count` that differ, each with the steps that `work` allows. They begin with `init`'s
  /// choice and a few that suit many tables, unless a `[sweep]` takes the place of all that.
  [[nodiscard]] std::vector<Settings> draw(size_t count, double work) const;

  /// With the shared ones.
  [[nodiscard]] Choices choices_of(const Settings& candidate) const;
  [[nodiscard]] DatasetSizes sizes_for(const Config& candidate) const;
};

}  // namespace mlptrain
