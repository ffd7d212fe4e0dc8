#pragma once

#include <array>

#include "optim/optimizer.hpp"

namespace mlptrain {

// Each is defined in the file of its name.
extern const OptimizerType adamw_optimizer;
extern const OptimizerType sgd_optimizer;
extern const OptimizerType lamb_optimizer;

/// The values of `optimizer.name`.
inline constexpr std::array optimizer_types{&adam_optimizer, &adamw_optimizer, &sgd_optimizer,
                                            &lamb_optimizer};

}  // namespace mlptrain
