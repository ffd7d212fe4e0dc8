#pragma once

#include "optim/options.hpp"

namespace mlptrain {

/// The learning rate of a step, which is counted from 0, after this many cuts on plateaus.
double learning_rate(const OptimizerOptions& options, size_t step, size_t plateau_cuts = 0);

}  // namespace mlptrain
