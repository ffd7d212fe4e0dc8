#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "store/lock.hpp"

namespace mlptrain {

/// The folder of one run.
class RunFolder {
 public:
  RunFolder() = default;
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  /// The highest-numbered run of a series such as `runs/net5`, if there is one.
  static std::optional<RunFolder> latest_in(const std::filesystem::path& series);
  /// Makes the next-numbered run, and points the link `latest` at it.
  static RunFolder next_in(const std::filesystem::path& series);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path model() const { return path_ / "model.h5"; }
  [[nodiscard]] std::filesystem::path checkpoints() const { return path_ / "checkpoints"; }
  [[nodiscard]] std::filesystem::path metrics() const { return path_ / "metrics.csv"; }
  [[nodiscard]] std::filesystem::path summary() const { return path_ / "summary.json"; }
  [[nodiscard]] std::filesystem::path config() const { return path_ / "config.toml"; }
  [[nodiscard]] std::filesystem::path record() const { return path_ / "run.json"; }

  /// Makes the folder if need be, and keeps other jobs out for as long as this object lives.
  void claim();
  /// Before each write that would replace something: throws unless the claim still holds.
  void confirm_claim() const { lock_->confirm(); }
  /// Moves these of its files, in this order, to a new folder beside it, and returns that.
  std::filesystem::path move_aside(std::span<const std::filesystem::path> files);

 private:
  std::filesystem::path path_;
  std::unique_ptr<FolderLock> lock_;
};

}  // namespace mlptrain
