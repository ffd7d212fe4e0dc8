#include "store/ownership.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "formats/model_file.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

// A file of a run, and words that it has near its start. The record and the config bracket the
// rest, so that a folder whose clearing was cut short is never resumed, and is still recognised.
struct KnownFile {
  const char* pattern;
  std::string_view mark;
};
constexpr std::string_view hdf5_mark = "HDF";
constexpr std::array<KnownFile, 11> known_files{{{"run.json", "format_version"},
                                                 {"checkpoints/step-[0-9]*.h5*", ""},
                                                 {"model.h5", hdf5_mark},
                                                 {"best.h5", hdf5_mark},
                                                 {"best.toml", "# The search's best settings."},
                                                 {"ranking.csv", "rank,member,"},
                                                 {"metrics.csv", "step,epoch,seconds,"},
                                                 {"summary.json", "\"status\""},
                                                 {"diagnostics.json", "\"widths\""},
                                                 {"report.html", "mlptrain"},
                                                 {"config.toml", "# Every setting of this run."}}};

bool has_mark(const fs::path& path, std::string_view mark) {
  if (path.extension() == ".h5" && !mark.empty()) {
    try {
      return is_model_file(path);
    } catch (const InputError&) {
      return false;
    }
  }
  std::string head(size_t{1} << 20, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return head.find(mark) != std::string::npos;
}

}  // namespace

RunFiles find_run_files(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const fs::path inner : {"", "checkpoints"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / inner, absent)) {
      names.push_back(inner / entry.path().filename());
    }
  }
  // In what is plainly a run's folder, a file without its mark is one of ours that is damaged. Only
  // a config is likely to have been put there by the user.
  const auto is_marked = [&](const KnownFile& known) {
    return has_mark(folder / known.pattern, known.mark);
  };
  const bool is_run = is_marked(known_files.front()) || is_marked(known_files.back());
  RunFiles found;
  for (const KnownFile& known : known_files) {
    for (const fs::path& name : names) {
      if (fnmatch(known.pattern, name.c_str(), 0) == 0) {
        const bool is_ours =
            (is_run && name.extension() != ".toml") || has_mark(folder / name, known.mark);
        (is_ours ? found.ours : found.others).push_back(name);
      }
    }
  }
  return found;
}

}  // namespace mlptrain
