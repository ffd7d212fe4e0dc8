#pragma once

#include <string>

#include "mlptrain/error.hpp"

namespace mlptrain {

/// An input error that one config key is to blame for. Its message starts with that key, and code
/// that knows the config adds the file and line.
class SettingError : public InputError {
 public:
  using InputError::InputError;

  [[nodiscard]] std::string key() const {
    const std::string message = what();
    return message.substr(0, message.find(':'));
  }
};

}  // namespace mlptrain
