#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// Finding and reading the user's files.
namespace mlptrain {

/// A path as messages give it: from the working folder, if it lies below that.
std::string shown(const std::filesystem::path& path);

/// Throws an `InputError` unless there is something other than a folder at `path`.
void require_file(const std::filesystem::path& path);

/// Throws an `InputError` if writing `output` would replace `input`.
void require_different(const std::filesystem::path& output, const std::filesystem::path& input);

/// The file itself if it exists, else those that the pattern matches, sorted. Never none.
std::vector<std::filesystem::path> expand_pattern(const std::filesystem::path& pattern);

/// A whole text file as UTF-8 with plain line ends. Refuses one longer than `most_bytes`.
std::string read_text_file(const std::filesystem::path& path, std::size_t most_bytes);

}  // namespace mlptrain
