#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace mlptrain {

/// Tools with scratch memory that no thread is using. A thread that finds none makes one.
template <class Tool>
class ObjectPool {
 public:
  template <class Use, class... Arguments>
  void lend(const Use& use, const Arguments&... arguments) {
    std::unique_ptr<Tool> tool;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      tool = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!tool) {
      tool = std::make_unique<Tool>(arguments...);
    }
    use(*tool);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(tool));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Tool>> idle_;
};

}  // namespace mlptrain
