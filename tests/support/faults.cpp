// Preloaded into the program, this makes its file system fail.
//
//   FAULT_FOLDER  counts the writes, syncs and renames below this absolute path
//   FAULT_AT      and strikes at this one, from 1
//   FAULT         an errno, which all later ones get too; or a power cut, "cut" or "cut-names",
//   which
//                 loses all unsynced data, and in the second form also all unsynced renames
//   NO_FLOCK      makes flock fail, as some file systems do

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

std::string setting(const char* name) {
  return std::getenv(name) != nullptr ? std::getenv(name) : "";
}

struct Unsynced {
  int descriptor;
  off_t synced_size;
};

struct Rename {
  fs::path target;
  fs::path replaced;  // Where the file that it replaced is kept, if there was one.
};

struct Disk {
  std::mutex mutex;
  long operations = 0;
  std::map<fs::path, Unsynced> files;
  std::vector<Rename> renames;

  [[noreturn]] void cut_power(bool lose_names) {
    for (const auto& [path, file] : files) {
      syscall(SYS_ftruncate, file.descriptor, file.synced_size);
    }
    for (; lose_names && !renames.empty(); renames.pop_back()) {
      const Rename& last = renames.back();
      unlink(last.target.c_str());
      syscall(SYS_linkat, AT_FDCWD, last.replaced.c_str(), AT_FDCWD, last.target.c_str(), 0);
    }
    _exit(99);
  }

  bool fails() {
    if (++operations < std::stol(setting("FAULT_AT"))) {
      return false;
    }
    if (setting("FAULT").starts_with("cut")) {
      cut_power(setting("FAULT") == "cut-names");
    }
    errno = std::stoi(setting("FAULT"));
    return true;
  }
};

Disk& disk() {
  static Disk& only = *new Disk;  // It must outlast the program's last write.
  return only;
}

fs::path path_of(int descriptor) {
  std::error_code error;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error);
}

bool is_watched(const fs::path& path) {
  return !setting("FAULT_FOLDER").empty() && path.string().starts_with(setting("FAULT_FOLDER")) &&
         path.filename() != ".mlptrain-lock";
}

}  // namespace

extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  if (const fs::path path = path_of(descriptor); is_watched(path)) {
    const std::lock_guard lock(disk().mutex);
    if (disk().fails()) {
      return -1;
    }
    if (!disk().files.contains(path)) {
      disk().files[path] = {dup(descriptor), static_cast<off_t>(fs::file_size(path))};
    }
  }
  return syscall(SYS_write, descriptor, bytes, count);
}

int fsync(int descriptor) {
  if (const fs::path path = path_of(descriptor); is_watched(path)) {
    const std::lock_guard lock(disk().mutex);
    if (disk().fails()) {
      return -1;
    }
    disk().files.erase(path);
    std::erase_if(disk().renames,
                  [&](const Rename& one) { return one.target.parent_path() == path; });
  }
  return 0;
}

int rename(const char* from, const char* to) noexcept {
  if (const fs::path target = fs::absolute(to); is_watched(target)) {
    const std::lock_guard lock(disk().mutex);
    if (disk().fails()) {
      return -1;
    }
    const fs::path replaced =
        "replaced-" + std::to_string(getpid()) + "-" + std::to_string(disk().operations);
    syscall(SYS_linkat, AT_FDCWD, to, AT_FDCWD, replaced.c_str(), 0);
    disk().renames.push_back({target, replaced});
  }
  return static_cast<int>(syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
}

int flock(int descriptor, int operation) noexcept {
  errno = ENOSYS;
  return setting("NO_FLOCK").empty() ? static_cast<int>(syscall(SYS_flock, descriptor, operation))
                                     : -1;
}
}
