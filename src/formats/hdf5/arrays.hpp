#pragma once

#include <filesystem>
#include "data/read_options.hpp"
#include "data/source.hpp"

namespace mlptrain {

bool is_hdf5(std::string_view head);
/// Of an HDF5 file.
bool is_netcdf4(const std::filesystem::path& path);

/// Every dataset of numbers, and every list of texts, is an array.
std::unique_ptr<Source> open_hdf5_arrays(const std::filesystem::path& path,
                                         const ReadOptions& options);

/// For a program, before any other use. After a failure, the library's clean-up can crash or print.
void skip_hdf5_cleanup_at_exit();

/// Such as "HDF5 1.10.8".
std::string hdf5_version();

}  // namespace mlptrain
