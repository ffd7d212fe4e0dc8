#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/clock.hpp"
#include "formats/output_file.hpp"

namespace mlptrain {

/// Keeps other jobs out of a folder for as long as it lives, and not once its process has died.
///
/// The kernel's `flock` would do, but on cluster file systems it may fail, or count on one node
/// only. So there is also a file `.mlptrain-lock`, which names its holder and changes every two
/// seconds.
class FolderLock {
 public:
  /// Throws an `InputError` if the folder is in use.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  /// Throws a `RunError` if this process stood still for so long that another has taken over.
  void confirm() const;

 private:
  void take_file(bool has_flock);
  [[nodiscard]] bool is_ours() const;
  [[noreturn]] void refuse() const;

  std::filesystem::path path_;
  FileDescriptor folder_;
  std::string holder_;
  std::unique_ptr<FileDescriptor> file_;
  std::unique_ptr<PeriodicTimer> pulse_;
};

}  // namespace mlptrain
