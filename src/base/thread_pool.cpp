#include "base/thread_pool.hpp"

#include <utility>

#include "base/clock.hpp"
#include "base/denormals.hpp"

namespace mlptrain {
namespace {

// Waking a thread takes tens of microseconds, so one that may be needed soon stays awake a while.
template <class Condition>
void linger_until(const Condition& condition) {
  constexpr double most_seconds = 300e-6;
  for (const Stopwatch watch; !condition() && watch.seconds() < most_seconds;) {
    std::this_thread::yield();
  }
}

}  // namespace

ThreadPool::ThreadPool(size_t count) {
  for (size_t thread = 1; thread < count; ++thread) {
    workers_.emplace_back(
        [this, thread](const std::stop_token& stop) { worker_loop(thread, stop); });
  }
}

void ThreadPool::dispatch(Call call) {
  {
    const std::lock_guard lock(mutex_);
    call_ = call;
    busy_ = workers_.size();
    ++calls_made_;
  }
  changed_.notify_all();
  run_task(0);
  linger_until([&] { return busy_ == 0; });

  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return busy_ == 0; });
  if (failed_.exchange(false)) {
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void ThreadPool::run_task(size_t thread) {
  try {
    const FlushDenormals flush;
    call_.invoke(call_.task, thread);
  } catch (...) {
    if (!failed_.exchange(true)) {
      error_ = std::current_exception();
    }
  }
}

void ThreadPool::worker_loop(size_t thread, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (size_t served = 0; changed_.wait(lock, stop, [&] { return calls_made_ > served; });
       ++served) {
    lock.unlock();
    run_task(thread);
    lock.lock();
    if (--busy_ == 0) {
      changed_.notify_all();
    }
    lock.unlock();
    linger_until([&] { return calls_made_ > served + 1; });
    lock.lock();
  }
}

}  // namespace mlptrain
