#pragma once

#include "study/trial_fits.hpp"

namespace mlptrain {

struct ChosenRecipe {
  std::vector<std::string> reasons;  ///< Sentences on what was tried, and what it showed.
  Proposal settings;
};

/// Chooses the network, the optimizer and the length by trial fits on a sample of the config's
/// data, which has this many rows, input columns and outputs. Their length is a count of
/// operations, so the speed of the machine has no say.
ChosenRecipe choose_recipe(const Config& config, size_t rows, size_t inputs, size_t outputs);

}  // namespace mlptrain
