#pragma once

#include <string>

#include "mlptrain/error.hpp"

namespace mlptrain {

/// An input error that one config key is to blame for. Its message starts with that key, and code
/// that knows the config adds the file and line.
class SettingError : public InputError {
 public:
  SettingError(const std::string& key, const std::string& cause, const std::string& remedy)
      : InputError(key, cause, remedy), key_(key) {}
  /// Blames the key for another error, such as that of the file which it names.
  SettingError(const std::string& key, const InputError& cause)
      : SettingError(key, key + ": " + cause.what()) {}
  SettingError(std::string key, const std::string& whole_message)
      : InputError(whole_message), key_(std::move(key)) {}

  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

}  // namespace mlptrain
