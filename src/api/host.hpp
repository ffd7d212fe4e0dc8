#pragma once

#include <cfenv>
#include <mutex>

namespace mlptrain {

/// While it lives, this thread has the default floating-point mode. The host's may trap on NaN, or
/// round otherwise, and it comes back with the flags that it had.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&hosts_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&hosts_); }

 private:
  std::fenv_t hosts_{};
};

/// HDF5 serves one thread at a time, unless a site has built it otherwise.
inline std::unique_lock<std::recursive_mutex> take_turn_at_files() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace mlptrain
