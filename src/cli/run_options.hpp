#pragma once

#include "cli/command.hpp"
#include "config/config.hpp"

namespace mlptrain::cli {

/// The options that `train` and `tune` share, and what both do with them.
class RunOptions {
 public:
  explicit RunOptions(Arguments& arguments);
  /// Collective, as `load` must be: starts or resumes the run, and shows it.
  ExitCode run(const Communicator& world, const std::function<Config()>& load) const;

 private:
  std::string output_;
  bool fresh_ = false;
  bool quiet_ = false;
};

}  // namespace mlptrain::cli
