#pragma once

#include <string>

namespace mlptrain {

/// Takes a run's messages for the user, on rank 0. No module below the command line prints.
class Logger {
 public:
  virtual ~Logger() = default;
  virtual void note(const std::string& text) = 0;
  virtual void warn(const std::string& text) = 0;
};

}  // namespace mlptrain
