#pragma once

#include <filesystem>

#include "formats/hdf5/handle.hpp"

namespace mlptrain::hdf5 {

/// For reading, without a lock, and even if the host program has it open. False on a failure.
Handle open_file(const std::filesystem::path& path);

/// Whether another program holds the lock that HDF5 takes on a file that it writes.
bool is_being_written(const std::filesystem::path& path);

}  // namespace mlptrain::hdf5
