#pragma once

#include "dataset/dataset.hpp"

namespace mlptrain {

/// Reads all rows into the dataset's table: it finds the words of the text columns, splits off the
/// validation rows, encodes the categories and fills the gaps. `first` is the first part, opened.
void load_rows(Dataset& dataset, const Config& config, const TextInputs& text_inputs,
               Sources first);

}  // namespace mlptrain
