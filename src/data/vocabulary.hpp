#pragma once

#include <map>

#include "data/classes.hpp"
#include "data/schema.hpp"

namespace mlptrain {

/// The columns of a row that hold words, each with those that it knows.
using Vocabulary = std::map<size_t, Classes>;

/// A column whose categories or classes are in the schema knows those and no others. Any other of
/// `text_inputs`, and the target if the network `classifies`, takes on the words that it meets.
Vocabulary vocabulary_of(const Schema& schema, const TextInputs& text_inputs = {},
                         bool classifies = false);

}  // namespace mlptrain
