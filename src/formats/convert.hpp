#pragma once

#include <filesystem>

#include "data/source.hpp"

namespace mlptrain {

/// Streams all of a source into an HDF5 file that reads as the same columns. Returns its rows.
size_t convert_to_hdf5(Source& source, const std::filesystem::path& output);

}  // namespace mlptrain
