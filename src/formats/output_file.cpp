#include "formats/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() {
  return {errno, std::generic_category()};
}

const char* remedy_for(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "Free some space, then run the same command again.";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Choose a folder that you may write to.";
    case EIO:
      return "Check the disk, then run the same command again.";
    default:
      return "Check the path.";
  }
}

}  // namespace

void check_written(const fs::path& path, std::error_code error) {
  if (error) {
    throw RunError(shown(path), fmt::format("it cannot be written ({})", error.message()),
                   remedy_for(error.value()));
  }
}

FileDescriptor::FileDescriptor(const fs::path& path, int flags, fs::path name)
    : name_(std::move(name)), number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  const std::error_code error = number_ < 0 ? last_error() : std::error_code();
  name_ = name_.empty() ? path : name_;
  check_written(name_, error);
}

FileDescriptor::~FileDescriptor() {
  close(number_);
}

void FileDescriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(number_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EINTR) {
      check_written(name_, last_error());
    }
  }
}

void FileDescriptor::read(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::read(number_, bytes.data(), bytes.size());
    if (count > 0) {
      bytes = bytes.subspan(static_cast<size_t>(count));
    } else if (count == 0 || errno != EINTR) {
      check_written(name_, count == 0 ? std::make_error_code(std::errc::io_error) : last_error());
    }
  }
}

void FileDescriptor::seek(size_t offset) const {
  if (lseek(number_, static_cast<off_t>(offset), SEEK_SET) < 0) {
    check_written(name_, last_error());
  }
}

void FileDescriptor::sync() const {
  // EINVAL: some file systems cannot sync a folder, and there is nothing else to try.
  if (fsync(number_) != 0 && errno != EINVAL) {
    check_written(name_, last_error());
  }
}

AtomicFile::AtomicFile(const fs::path& path)
    : path_(path),
      temporary_(path.string() + std::string(temporary_suffix)),
      file_(temporary_, O_WRONLY | O_CREAT | O_TRUNC, path) {}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

void AtomicFile::commit() {
  file_.sync();
  std::error_code error;
  fs::rename(temporary_, path_, error);
  check_written(path_, error);
  temporary_.clear();
  sync_folder(path_.parent_path() / ".");
}

void sync_folder(const fs::path& folder) {
  if (access(folder.c_str(), R_OK) == 0) {  // One that may only be written to cannot be opened.
    FileDescriptor(folder, O_RDONLY | O_DIRECTORY).sync();
  }
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace mlptrain
