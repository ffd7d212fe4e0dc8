#pragma once

#include <filesystem>
#include "data/read_options.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// MAT 5 to 7.3. The fields of a structure `s` are named like "s.x".
std::unique_ptr<Source> open_mat(const std::filesystem::path& path, const ReadOptions& options);

struct TextList {
  std::string name;
  std::vector<std::string> texts;
};

/// Writes a MAT 5 file, whole or not at all, with one matrix and a cell array for each list.
void write_mat(const std::filesystem::path& path, const std::string& name, Block matrix,
               const std::vector<TextList>& lists);

}  // namespace mlptrain
