#pragma once

#include "data/schema.hpp"

namespace mlptrain {

// Arrays may have their samples along the first axis or, as in much MATLAB code, along the last.

/// For training: transposes arrays until all that are used have the same number of samples, and
/// returns whether any was transposed. Throws if the shapes are ambiguous.
bool orient_by_shapes(const Sources& sources, const ColumnChoice& choice);

/// For prediction: transposes arrays, or pads sparse ones, to the schema's widths.
void orient_for(const Schema& schema, const Sources& sources);

}  // namespace mlptrain
