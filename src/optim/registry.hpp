#pragma once

#include <array>

#include "optim/optimizer.hpp"

namespace mlptrain {

// Each is defined in the file of its name.
extern const OptimizerType adamw_optimizer;
extern const OptimizerType sgd_optimizer;
extern const OptimizerType lamb_optimizer;
extern const OptimizerType soap_optimizer;
extern const OptimizerType lbfgs_optimizer;
extern const OptimizerType lm_optimizer;

/// The values of `optimizer.name`.
inline constexpr std::array optimizer_types{&adam_optimizer, &adamw_optimizer, &sgd_optimizer,
                                            &lamb_optimizer, &soap_optimizer,  &lbfgs_optimizer,
                                            &lm_optimizer};

}  // namespace mlptrain
