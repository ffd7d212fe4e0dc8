#pragma once

#include "dataset/dataset.hpp"

/// What a model does to its data, whether fitted to it or inherited through `model.init_from`.
namespace mlptrain {

/// If `model.init_from` is an intact model, keeps its weights. If it has the dataset's columns, it
/// also becomes the `parent`, and gives the schema its categories and classes.
void adopt_parent(Dataset& dataset, const Config& config);

/// The parameters that `model.init_from` gives this member of an ensemble. Throws unless they suit
/// the network. It is asked only before a trial's first step, so a resume does not need the file.
const std::vector<float>& inherited_parameters(Dataset& dataset, const Config& config,
                                               const NetworkSpec& spec, size_t member);

/// A model without a network: the names, the scaling and any projection. The scaling of catalogued
/// data may be left empty, for the nodes to fit as they read.
Model fit_preprocessing(const Config& config, const Dataset& dataset);

/// The table's values, as the model's network sees them.
Buffer scaled_rows(const Model& model, Table table);

}  // namespace mlptrain
