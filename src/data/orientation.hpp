#pragma once

#include "data/schema.hpp"

namespace mlptrain {

// Arrays may have their samples along the first axis or, as in much MATLAB code, along the last.

/// For training: turns arrays so that all that are used have the same samples, and returns whether
/// any was turned. Throws if the shapes leave two readings.
bool orient_by_shapes(const Sources& sources, const ColumnChoice& choice);

/// For a file that is to supply a schema's columns: turns or stretches arrays to the right widths.
void orient_for(const Schema& schema, const Sources& sources);

}  // namespace mlptrain
