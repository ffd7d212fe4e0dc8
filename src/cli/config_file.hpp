#pragma once

#include "cli/command.hpp"
#include "config/config.hpp"

namespace mlptrain::cli {

/// The arguments CONFIG and --set.
class ConfigFile {
 public:
  void declare(Arguments& arguments);
  /// Collective. Only the root reads the file.
  [[nodiscard]] Config load(const Communicator& world) const;

 private:
  std::string path_;
  std::vector<std::string> overrides_;
};

}  // namespace mlptrain::cli
