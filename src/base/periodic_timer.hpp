#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace mlptrain {

/// Calls a function at intervals, on a thread of its own, for as long as it lives.
class PeriodicTimer {
 public:
  PeriodicTimer(double seconds, std::function<void()> tick)
      : thread_([seconds, tick = std::move(tick)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any never;
          std::unique_lock lock(mutex);
          while (!never.wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                 [&] { return stop.stop_requested(); })) {
            tick();
          }
        }) {}

 private:
  std::jthread thread_;
};

inline void sleep_seconds(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace mlptrain
