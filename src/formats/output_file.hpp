#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace mlptrain {

/// An open file or folder. Every failure is a `RunError` that names it.
class FileDescriptor {
 public:
  /// `flags` are those of open(2). Errors speak of `name`.
  FileDescriptor(const std::filesystem::path& path, int flags, std::filesystem::path name = {});
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  [[nodiscard]] int number() const { return number_; }
  void write(std::string_view bytes) const;
  /// Reads back exactly this much of what was written.
  void read(std::span<std::byte> bytes) const;
  void seek(std::size_t offset) const;
  /// Waits until what was written is on the disk.
  void sync() const;

 private:
  std::filesystem::path name_;
  int number_;
};

/// A file that appears whole or not at all, even if the power fails. Until `commit`, it is written
/// under a temporary name beside its own, and any old file stays as it is.
class AtomicFile {
 public:
  static constexpr std::string_view temporary_suffix = ".mlptrain-partial";

  explicit AtomicFile(const std::filesystem::path& path);
  ~AtomicFile();

  void write(std::string_view bytes) const { file_.write(bytes); }
  void seek(std::size_t offset) const { file_.seek(offset); }
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  FileDescriptor file_;
};

/// Waits until the names in a folder are on the disk.
void sync_folder(const std::filesystem::path& folder);

void write_atomically(const std::filesystem::path& path, std::string_view bytes);

/// Throws a `RunError` that says why `path` could not be written, and what to do, if `error` is
/// set.
void check_written(const std::filesystem::path& path, std::error_code error);

}  // namespace mlptrain
