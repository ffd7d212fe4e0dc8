#include "store/folder.hpp"

#include <fmt/format.h>

#include <charconv>

#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

std::string run_name(size_t number) {
  return fmt::format("{:03}", number);
}

size_t highest_number(const fs::path& series) {
  size_t highest = 0;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(series, error)) {
    const std::string name = entry.path().filename();
    size_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    highest = name == run_name(number) ? std::max(highest, number) : highest;
  }
  return highest;
}

// A folder outlives a power cut only once its parent is synced.
void make_folders(const fs::path& path) {
  std::error_code error;
  if (!path.empty() && !fs::is_directory(path, error)) {
    make_folders(path.parent_path());
    fs::create_directory(path, error);
    check_written(path, error);
    sync_folder(path / "..");
  }
}

// Only a convenience, and some file systems have no links, so a failure is no error.
void link_latest(const fs::path& run) {
  const fs::path link = run.parent_path() / "latest";
  const fs::path temporary = run / "latest";
  std::error_code error;
  if (fs::is_symlink(link, error) || !fs::exists(link, error)) {
    fs::create_directory_symlink(run.filename(), temporary, error);
    fs::rename(temporary, link, error);
  }
}

void remove_partial_files(const fs::path& folder) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().string().ends_with(AtomicFile::temporary_suffix)) {
      fs::remove(entry.path(), error);
    }
  }
}

}  // namespace

std::optional<RunFolder> RunFolder::latest_in(const fs::path& series) {
  const size_t number = highest_number(series);
  return number == 0 ? std::nullopt : std::optional(RunFolder(series / run_name(number)));
}

RunFolder RunFolder::next_in(const fs::path& series) {
  make_folders(series);
  // Making a folder is atomic, so two jobs that start together get different numbers.
  for (size_t number = highest_number(series) + 1;; ++number) {
    const fs::path path = series / run_name(number);
    std::error_code error;
    if (fs::create_directory(path, error)) {
      link_latest(path);
      sync_folder(series);
      return RunFolder(path);
    }
    check_written(path, error);
  }
}

void RunFolder::claim() {
  make_folders(path_);
  lock_ = std::make_unique<FolderLock>(path_);
  remove_partial_files(checkpoints());
}

fs::path RunFolder::move_aside(std::span<const fs::path> files) {
  const fs::path folder = fs::canonical(path_);
  const fs::path inner = fs::current_path().lexically_relative(folder);
  if (*inner.begin() != "..") {
    throw InputError(shown(path_),
                     "--fresh cannot move aside a run whose folder you are working in",
                     "Run the command from outside it.");
  }
  const FolderLock lock(path_);
  fs::path aside;
  for (size_t number = 1; aside.empty() || fs::exists(fs::symlink_status(aside)); ++number) {
    aside = fmt::format("{}.old-{}", folder.string(), number);
  }
  for (const fs::path& file : files) {
    make_folders((aside / file).parent_path());
    std::error_code error;
    fs::rename(folder / file, aside / file, error);
    check_written(aside / file, error);
    sync_folder((aside / file).parent_path());
    sync_folder((folder / file).parent_path());
  }
  return aside;
}

}  // namespace mlptrain
