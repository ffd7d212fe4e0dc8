#pragma once

#include <filesystem>

#include "data/read_options.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// Opens a data file of any format that we read, which its content decides, not its name.
std::unique_ptr<Source> open_data(const std::filesystem::path& path,
                                  const ReadOptions& options = {});

/// Pairs data files with their targets files, of which there are as many, or none. Files that
/// combine by columns make one part. They are for one thread at a time.
std::vector<Part> parts_of(const std::vector<std::filesystem::path>& files,
                           const std::vector<std::filesystem::path>& targets_files,
                           const ReadOptions& options = {});

/// The names of the formats that this build reads.
std::vector<std::string> built_formats();

}  // namespace mlptrain
