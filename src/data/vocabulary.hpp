#pragma once

#include <map>

#include "data/classes.hpp"
#include "data/schema.hpp"

namespace mlptrain {

/// The known categories of each categorical column, by its position in the row.
using Vocabulary = std::map<size_t, Classes>;

/// Categories and classes that the schema lists are fixed. The other `text_inputs`, and the target
/// if the network `classifies`, learn theirs while the rows are read.
Vocabulary vocabulary_of(const Schema& schema, const TextInputs& text_inputs = {},
                         bool classifies = false);

}  // namespace mlptrain
