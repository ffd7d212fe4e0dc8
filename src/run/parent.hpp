#pragma once

#include "run/dataset.hpp"

namespace mlptrain {

/// Reads `model.init_from`, if it is set, into the dataset's `first_weights`. A model with the
/// dataset's columns also becomes its `parent`, and gives the schema its categories and classes.
void adopt_parent(Dataset& dataset, const Config& config);

}  // namespace mlptrain
