#pragma once

#include "study/recipes.hpp"

namespace mlptrain {

struct ChosenRecipe {
  std::vector<std::string> reasons;  ///< Sentences on what was tried, and what it showed.
  Proposal settings;
  const NoisyKind* noisy = nullptr;  ///< Null if the data is smooth.
};

/// Chooses the network, the optimizer and the length by trial fits on a sample of this many rows.
/// Their length is a count of operations times `effort`, so the speed of the machine has no say.
ChosenRecipe choose_recipe(const TrialFits& fits, size_t rows, double effort = 1);

}  // namespace mlptrain
