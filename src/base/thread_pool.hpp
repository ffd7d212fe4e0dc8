#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/range.hpp"

namespace mlptrain {

/// A fork-join thread pool whose workers sleep between tasks. The caller is thread 0.
class ThreadPool {
 public:
  explicit ThreadPool(size_t count);

  [[nodiscard]] size_t count() const { return workers_.size() + 1; }

  /// Calls `task(thread)` on every thread with denormals flushed to zero, waits for all, and
  /// rethrows the first exception. The caller's floating-point mode is restored.
  template <class Task>
  void run(const Task& task) {
    dispatch({&task,
              [](const void* self, size_t thread) { (*static_cast<const Task*>(self))(thread); }});
  }

  /// Whether a thread has thrown. Threads that spin on a barrier must poll this and return.
  [[nodiscard]] const std::atomic<bool>& failed() const { return failed_; }

 private:
  // Unlike std::function, this never allocates.
  struct Call {
    const void* task = nullptr;
    void (*invoke)(const void*, size_t) = nullptr;
  };

  void dispatch(Call call);
  void run_task(size_t thread);
  void worker_loop(size_t thread, const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Call call_;
  std::atomic<size_t> calls_made_ = 0;
  std::atomic<size_t> busy_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  std::vector<std::jthread> workers_;  // Last, so that they stop before the rest is destroyed.
};

}  // namespace mlptrain
