#pragma once

#include <filesystem>
#include "data/read_options.hpp"
#include "data/source.hpp"
#include "formats/byte_stream.hpp"

namespace mlptrain::parquet_helper {
struct IdleHelper;
}

/// Readers that `open_data` chooses among. Each `is_` function looks at the head of a file.
namespace mlptrain {

/// CSV and its relatives.
std::unique_ptr<Source> open_delimited(ByteStream stream, const ReadOptions& options,
                                       const char* format = "delimited text");

/// One sheet of an .xlsx file, whose bytes these are.
std::unique_ptr<Source> open_workbook(const std::string& file, std::string_view bytes,
                                      ReadOptions options);

/// Only the columns and pages that are asked for are read. `idle` may be null.
std::unique_ptr<Source> open_parquet(const std::filesystem::path& path, const ReadOptions& options,
                                     std::shared_ptr<parquet_helper::IdleHelper> idle);

/// Lines like "+1 3:0.5 7:-1", as the sparse array "x" and the labels "y". Indices count from 1,
/// unless one of them is 0.
std::unique_ptr<Source> open_libsvm(ByteStream stream);
bool is_libsvm(std::string_view head);

/// The format of MNIST: one big-endian array, named "labels" if it has one axis and else "images".
std::unique_ptr<Source> open_idx(ByteStream stream);
bool is_idx(std::string_view head);

/// One array, named "data".
std::unique_ptr<Source> open_npy(ByteStream stream, const ReadOptions& options);

/// The arrays of `numpy.savez`, or the one matrix "data" of `scipy.sparse.save_npz`. Any other ZIP
/// archive is refused with advice.
std::unique_ptr<Source> open_npz(const std::string& file, std::string bytes,
                                 const ReadOptions& options);

/// Classic NetCDF or NetCDF-4. Fill values become NaN, and packed values are unpacked. Variables in
/// a group are named like "group/x". Several files are one set of variables, and must agree on the
/// dimensions and variables that they share.
std::unique_ptr<Source> open_netcdf(std::span<const std::filesystem::path> paths,
                                    const ReadOptions& options);

}  // namespace mlptrain
