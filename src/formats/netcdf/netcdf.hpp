#pragma once

#include <filesystem>
#include "data/read_options.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// Classic NetCDF or NetCDF-4. Fill values become NaN, and packed values are unpacked. Variables in
/// a group are named like "group/x".
std::unique_ptr<Source> open_netcdf(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace mlptrain
