#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>

#include "formats/parquet/protocol.hpp"

namespace mlptrain::parquet_helper {

/// Beside the program or library that asks, or else on PATH. Empty if there is none.
std::filesystem::path find_program();

/// A running `mlptrain-parquet`, which ends with this object.
class Helper {
 public:
  /// `task` is "read" or "write". Errors speak of `name`.
  Helper(const char* task, const std::string& name);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  [[nodiscard]] const Channel& channel() const { return channel_; }

 private:
  pid_t process_ = 0;
  Channel channel_{-1};
};

/// Keeps a helper that has read one file for the next, since starting one takes tens of
/// milliseconds.
struct IdleHelper {
  std::unique_ptr<Helper> helper;
};

}  // namespace mlptrain::parquet_helper
