#pragma once

#include "optim/optimizer.hpp"

/// Small optimizers that use all that the interfaces offer.
namespace mlptrain::test {

/// Moves each row of a layer's matrix by the rate, against that row's gradient. Its state counts
/// the updates of each layer.
extern const OptimizerType row_normalised_optimizer;

/// Goes down the gradient to the minimum of the Gauss-Newton model. Its state is the loss before
/// and after the last step, and the sum of the squared residuals before it.
extern const OptimizerType steepest_descent_optimizer;

}  // namespace mlptrain::test
