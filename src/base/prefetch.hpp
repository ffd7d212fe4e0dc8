#pragma once

#include <array>
#include <span>

#include "base/range.hpp"

namespace mlptrain {

/// Software prefetches, spread over the iterations of a compute loop. Issued all at once, they
/// would fill the miss queue and stall the core just as the loads themselves would.
class PrefetchQueue {
 public:
  /// One loop's prefetches: from `next`, advancing by `step` floats in each iteration.
  struct Portion {
    const float* next;
    size_t step;

    /// Into L2, because L1 is full of the current operands.
    [[gnu::always_inline]] void fetch() {
      __builtin_prefetch(next, 0, 2);
      next += step;
    }
  };

  void clear() { first_ = count_ = 0; }
  /// A full queue drops the request.
  void add(std::span<const float> floats) {
    if (count_ < requests_.size()) {
      requests_[count_++] = floats;
    }
  }

  /// With nothing left to fetch, the portion stays at `idle`.
  Portion take(size_t turns, const float* idle) {
    if (first_ == count_) {
      return {idle, 0};
    }
    std::span<const float>& request = requests_[first_];
    const float* start = request.data();
    request = request.subspan(std::min(request.size(), turns * step));
    first_ += request.empty() ? 1 : 0;
    return {start, step};
  }

 private:
  // One cache line.
  static constexpr size_t step = 16;

  std::array<std::span<const float>, 4> requests_;
  size_t first_ = 0;
  size_t count_ = 0;
};

}  // namespace mlptrain
