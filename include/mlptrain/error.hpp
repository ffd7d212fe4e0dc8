#pragma once

#include <stdexcept>
#include <string>
#include "mlptrain/export.h"

namespace mlptrain {

/// The base of every error that mlptrain raises. `what()` is a whole message for the user.
class MLPTRAIN_PUBLIC Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// Reads as "place: cause. Remedy."
  Error(const std::string& place, const std::string& cause, const std::string& remedy)
      : std::runtime_error(place + ": " + cause + ". " + remedy) {}
};

/// The command line, the config or the data is wrong, and the user can correct it.
class MLPTRAIN_PUBLIC InputError : public Error {
 public:
  using Error::Error;
};

/// The input was accepted, but the work failed: a run diverged, or a disk is full.
class MLPTRAIN_PUBLIC RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace mlptrain
