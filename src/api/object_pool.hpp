#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace mlptrain {

/// Reusable objects with scratch memory, so that concurrent callers each have their own.
template <class Object>
class ObjectPool {
 public:
  /// Calls `use` on an idle object, or on a new one that is constructed from `arguments`.
  template <class Use, class... Arguments>
  void with_object(const Use& use, const Arguments&... arguments) {
    std::unique_ptr<Object> object;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      object = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!object) {
      object = std::make_unique<Object>(arguments...);
    }
    use(*object);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(object));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Object>> idle_;
};

}  // namespace mlptrain
