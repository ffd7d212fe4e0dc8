#pragma once

#include "run/dataset.hpp"

namespace mlptrain {

/// If `model.init_from` is an intact model, keeps its weights. If it has the dataset's columns, it
/// also becomes the `parent`, and gives the schema its categories and classes. Any other file is
/// left to `first_model`, since a resume does not need it.
void adopt_parent(Dataset& dataset, const Config& config);

}  // namespace mlptrain
