#include "parallel/barrier.hpp"

#include <bit>
#include <thread>

#include "base/buffer.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// Two lines a signal, because CPUs fetch lines in pairs.
constexpr size_t signal_floats = 2 * line_floats;

// About 50 microseconds. A longer wait means that the partner has probably lost its core.
constexpr size_t patient_spins = 2000;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

}  // namespace

size_t Barrier::floats_for(size_t workers) {
  return static_cast<size_t>(std::bit_width(workers - 1)) * workers * signal_floats;
}

Barrier::Barrier(float* memory, WorkerId id, bool crowded, const std::atomic<bool>& abandoned)
    : memory_(memory), id_(id), spins_(crowded ? 0 : patient_spins), abandoned_(&abandoned) {}

std::atomic_ref<std::uint64_t> Barrier::signal(size_t round, size_t worker) const {
  float* place = memory_ + (round * id_.count + worker) * signal_floats;
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(place));
}

void Barrier::meet() {
  ++meetings_;
  for (size_t round = 0; (size_t{1} << round) < id_.count; ++round) {
    const size_t partner = (id_.index + (size_t{1} << round)) % id_.count;
    signal(round, partner).store(meetings_, std::memory_order_release);
    const auto mine = signal(round, id_.index);
    for (size_t spin = 0; mine.load(std::memory_order_acquire) < meetings_; ++spin) {
      if (spin < spins_) {
        relax();
      } else if (abandoned_->load()) {
        throw RunError("another thread failed");
      } else {
        std::this_thread::yield();
      }
    }
  }
}

}  // namespace mlptrain
