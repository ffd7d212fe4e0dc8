#pragma once

#include <atomic>
#include <cstdint>

#include "base/range.hpp"

namespace mlptrain {

/// One worker's end of a barrier between threads and processes that share memory. It is a
/// dissemination barrier: in round r a worker signals the one 2^r workers on and waits for its own
/// signal, so two workers meet in a single cache-line transfer and no line is fought over.
class Barrier {
 public:
  /// The zeroed, shared floats that a barrier between this many workers needs.
  static size_t floats_for(size_t workers);

  /// With `crowded`, workers outnumber cores, and one that waits gives its core away at once.
  /// Waiting ends in an exception when `abandoned` is set.
  Barrier(float* memory, WorkerId id, bool crowded, const std::atomic<bool>& abandoned);

  [[nodiscard]] bool has_partners() const { return id_.count > 1; }

  /// Returns when all have called it. What each wrote before is then visible to all.
  void wait() {
    if (id_.count > 1) {
      meet();
    }
  }

 private:
  void meet();
  [[nodiscard]] std::atomic_ref<std::uint64_t> signal(size_t round, size_t worker) const;

  float* memory_;
  WorkerId id_;
  size_t spins_;
  const std::atomic<bool>* abandoned_;
  std::uint64_t meetings_ = 0;
};

}  // namespace mlptrain
