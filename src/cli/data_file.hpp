#pragma once

#include <memory>
#include "cli/command.hpp"
#include "config/config.hpp"
#include "data/source.hpp"

namespace mlptrain::cli {

/// The argument DATA, and --set for the keys that say how it is to be read.
class DataFile {
 public:
  void declare(Arguments& arguments, const char* help, const char* name = "DATA");

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] ReadOptions options() const { return settings().data.reading; }
  [[nodiscard]] std::unique_ptr<Source> open() const;
  /// Gives the model any `data.missing` that was set.
  void adjust(Model& model) const;

 private:
  [[nodiscard]] Config settings() const;

  std::string path_;
  std::vector<std::string> overrides_;
};

}  // namespace mlptrain::cli
