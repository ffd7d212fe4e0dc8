#pragma once

#include "optim/optimizer.hpp"

namespace mlptrain::test {

/// Moves each row of a layer's matrix by the rate, against that row's gradient. Its state counts
/// the updates of each layer.
extern const OptimizerType row_normalised_optimizer;

}  // namespace mlptrain::test
