#pragma once

#include "run/dataset.hpp"
#include "run/observer.hpp"

namespace mlptrain {

/// The model at step 0: new weights or those of `model.init_from`, and the scaling for the data.
/// That of catalogued data may be left empty, for the nodes to fit.
Model first_model(const Config& config, const Dataset& dataset, Observer& observer);

/// The table's values, as the model sees them.
Buffer scaled_rows(const Model& model, Table table);

}  // namespace mlptrain
