#pragma once

#include "run/dataset.hpp"

namespace mlptrain {

/// New weights, as `model.init` and the seed give them.
Network first_network(const Config& config, const NetworkSpec& spec);

/// The model at step 0: its first network, and the scaling for the data.
/// That of catalogued data may be left empty, for the nodes to fit.
Model first_model(const Config& config, const Dataset& dataset);

/// The table's values, as the model sees them.
Buffer scaled_rows(const Model& model, Table table);

}  // namespace mlptrain
