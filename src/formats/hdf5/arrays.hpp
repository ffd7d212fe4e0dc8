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

/// Before any other use. It turns off the library's clean-up at exit, which can crash or print
/// after a failure, and its file locks also under matio and NetCDF, because they fail on many
/// cluster disks.
void set_up_hdf5_for_program();

/// Such as "HDF5 1.10.8".
std::string hdf5_version();

}  // namespace mlptrain
