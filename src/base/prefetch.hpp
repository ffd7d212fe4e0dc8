#pragma once

#include <array>
#include <span>

#include "base/range.hpp"

namespace mlptrain {

/// Memory that will soon be needed. A loop that is busy with arithmetic fetches it bit by bit: all
/// at once, the requests would queue up and stall the core just as the loads themselves would.
class PrefetchQueue {
 public:
  /// One loop's part: it starts at `next`, and moves on by `step` floats in each turn.
  struct Portion {
    const float* next;
    size_t step;

    /// Into the second-level cache, because the first is full of the present operands.
    [[gnu::always_inline]] void fetch() {
      __builtin_prefetch(next, 0, 2);
      next += step;
    }
  };

  void clear() { first_ = count_ = 0; }
  /// A full queue ignores the wish.
  void add(std::span<const float> floats) {
    if (count_ < wishes_.size()) {
      wishes_[count_++] = floats;
    }
  }

  /// With nothing left to fetch, the portion stays at `idle`.
  Portion take(size_t turns, const float* idle) {
    if (first_ == count_) {
      return {idle, 0};
    }
    std::span<const float>& wish = wishes_[first_];
    const float* start = wish.data();
    wish = wish.subspan(std::min(wish.size(), turns * step));
    first_ += wish.empty() ? 1 : 0;
    return {start, step};
  }

 private:
  // One cache line.
  static constexpr size_t step = 16;

  std::array<std::span<const float>, 4> wishes_;
  size_t first_ = 0;
  size_t count_ = 0;
};

}  // namespace mlptrain
