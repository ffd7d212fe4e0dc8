#pragma once

#include "run/dataset.hpp"
#include "run/observer.hpp"

namespace mlptrain {

/// The model at step 0: new weights or those of `model.init_from`, and the scaling for the data.
Model first_model(const Config& config, const Dataset& dataset, Observer& observer);

}  // namespace mlptrain
