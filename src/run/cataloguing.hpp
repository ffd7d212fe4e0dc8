#pragma once

#include "parallel/topology.hpp"
#include "run/dataset.hpp"

namespace mlptrain {

/// Gives the dataset a catalog, reading only each file's first rows. Returns false if its rows are
/// to be loaded instead. That depends on the config and the files, never on the memory that is
/// free.
bool catalog_files(Dataset& dataset, const Config& config, size_t centred, bool always);

/// Collective: the sorted labels in the training files. One rank of each host reads some of them.
std::vector<std::string> find_classes(const Site& site, const Config& config, const Schema& schema);

}  // namespace mlptrain
