#pragma once

#include <cfenv>
#include <mutex>
#include "mlptrain/mlptrain.hpp"
#include "model/blend.hpp"

namespace mlptrain {

/// While it lives, this thread has the default floating-point mode. The calling program's mode
/// may trap on NaN or round differently. It is restored afterwards, with its exception flags.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

/// Serialises file access, because HDF5 is not thread-safe in every build.
inline std::unique_lock<std::recursive_mutex> lock_hdf5() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

/// A friend of `Net`, which keeps `Blend` out of the public header.
struct NetMaker {
  static Net from(Blend blend);
  static const Blend& blend_of(const Net& net);
};

}  // namespace mlptrain
