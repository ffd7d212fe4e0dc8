#pragma once

#include <filesystem>

#include "data/source.hpp"

namespace mlptrain {

bool is_hdf5(std::string_view head);

/// Every numeric dataset is a field. Its first axis runs over the rows, and the rest are flattened.
std::unique_ptr<Source> open_hdf5_arrays(const std::filesystem::path& path);

/// Such as "HDF5 1.10.8".
/// For a program, before any other use. After a failure, the library's clean-up can crash or print.
void skip_hdf5_cleanup_at_exit();

std::string hdf5_version();

}  // namespace mlptrain
