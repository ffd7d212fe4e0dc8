#pragma once

#include <filesystem>
#include <vector>

/// Which of a folder's files are a run's, and which the user's.
namespace mlptrain {

/// Those that a run would write or write over, relative to the folder.
struct RunFiles {
  std::vector<std::filesystem::path> ours;    ///< The record is the first, and the config the last.
  std::vector<std::filesystem::path> others;  ///< They only have such a name.
};

RunFiles find_run_files(const std::filesystem::path& folder);

}  // namespace mlptrain
