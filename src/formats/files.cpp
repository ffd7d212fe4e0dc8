#include "formats/files.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <memory>

#include "base/text.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

namespace fs = std::filesystem;

std::string shown(const fs::path& path) {
  std::error_code error;
  const fs::path relative = path.lexically_relative(fs::current_path(error));
  return path.is_absolute() && !relative.empty() && *relative.begin() != ".." ? relative : path;
}

void require_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) {
    throw InputError(shown(path), "this is a folder", "Name a file.");
  }
  if (status.type() == fs::file_type::not_found) {
    std::vector<std::string> neighbours;
    for (const auto& entry : fs::directory_iterator(path.parent_path() / ".", error)) {
      neighbours.push_back(entry.path().filename());
    }
    throw InputError(shown(path), "there is no such file",
                     suggestion(path.filename().string(), neighbours) + "Check the path.");
  }
  if (error) {
    throw InputError(shown(path), fmt::format("it cannot be reached ({})", error.message()),
                     "Check the path and its permissions.");
  }
}

void require_different(const fs::path& output, const fs::path& input) {
  if (std::error_code error; fs::equivalent(input, output, error)) {
    throw InputError(shown(output), "the result would replace this input", "Choose another name.");
  }
}

std::vector<fs::path> expand_pattern(const fs::path& pattern) {
  std::error_code error;
  if (fs::exists(pattern, error) || pattern.string().find_first_of("*?[") == std::string::npos) {
    require_file(pattern);
    return {pattern};
  }
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  if (glob(pattern.c_str(), 0, nullptr, &matches) != 0) {
    throw InputError(shown(pattern), "no file matches", "Check the pattern.");
  }
  std::vector<fs::path> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  std::ranges::sort(paths);  // By bytes, so that the order ignores the locale.
  return paths;
}

std::string read_text_file(const fs::path& path, size_t most_bytes) {
  LineReader lines{ByteStream(path)};
  std::string text;
  while (const std::optional<std::string_view> line = lines.next()) {
    text += lines.decode(*line) + '\n';
    if (text.size() > most_bytes) {
      throw InputError(
          shown(path),
          fmt::format("it is longer than {}", format_bytes(static_cast<double>(most_bytes))),
          "Check that it is the right file.");
    }
  }
  return text;
}

}  // namespace mlptrain
