#include "store/ownership.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "base/regex.hpp"
#include "formats/model_file.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

struct KnownFile {
  const char* name;
  std::array<std::string_view, 2> marks;  // It has one of them near its start.
  bool is_in_every_run = false;           // So in a run's folder it is ours even if it is damaged.
};

// The record and the config bracket the rest, so that a folder whose clearing was cut short is
// never resumed, and is still recognised.
constexpr KnownFile known_record{"run.json", {"\"format_version\""}, true};
constexpr KnownFile known_config{"config.toml", {"# Every setting of this run."}};
constexpr std::array known_files{
    KnownFile{"model.h5", {}, true},
    KnownFile{"metrics.csv", {"step,epoch,seconds,"}, true},
    KnownFile{"summary.json", {"\"seconds_per_step\""}, true},
    KnownFile{"best.h5"},
    KnownFile{"best.toml", {"# The search's best settings.", "# The settings of the sweep's best"}},
    KnownFile{"ranking.csv", {"rank,member,"}},
    KnownFile{"diagnostics.json", {"\"dead_units\""}},
    KnownFile{"report.html", {"· mlptrain</title>"}},
    known_config};

bool has_mark(const fs::path& folder, const KnownFile& known) {
  const fs::path path = folder / known.name;
  if (path.extension() == ".h5") {
    try {
      return is_model_file(path);
    } catch (const InputError&) {
      return false;
    }
  }
  std::string head(size_t{1} << 20, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return std::ranges::any_of(known.marks, [&](std::string_view mark) {
    return !mark.empty() && head.find(mark) != std::string::npos;
  });
}

// A link to another file system stands for all that lies behind it.
std::vector<fs::path> find_checkpoints(const fs::path& folder) {
  static const Regex ours(R"(step-\d+\.h5(\.damaged|\.mlptrain-partial)?)");
  const fs::path inner = "checkpoints";
  std::vector<fs::path> found;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / inner, absent)) {
    if (ours.matches_all_of(entry.path().filename().string())) {
      found.push_back(inner / entry.path().filename());
    }
  }
  return !found.empty() && fs::is_symlink(folder / inner, absent) ? std::vector{inner} : found;
}

}  // namespace

RunFiles find_run_files(const fs::path& folder) {
  const std::vector<fs::path> checkpoints = find_checkpoints(folder);
  const bool has_config = has_mark(folder, known_config);
  const bool is_run = has_mark(folder, known_record) || (has_config && !checkpoints.empty());
  RunFiles found;
  const auto judge = [&](const KnownFile& known) {
    if (std::error_code absent; fs::exists(folder / known.name, absent)) {
      const bool is_ours =
          (is_run && known.is_in_every_run) || ((is_run || has_config) && has_mark(folder, known));
      (is_ours ? found.ours : found.others).emplace_back(known.name);
    }
  };
  judge(known_record);
  std::ranges::copy(checkpoints, std::back_inserter(is_run ? found.ours : found.others));
  std::ranges::for_each(known_files, judge);
  return found;
}

}  // namespace mlptrain
