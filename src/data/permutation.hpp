#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/random.hpp"
#include "base/range.hpp"

namespace mlptrain {

/// A keyed shuffle of the indices below `size` that needs no table.
///
/// It is a Feistel network on a grid just large enough for the indices: each round moves one
/// coordinate by a hash of the other, which can always be undone. The few results beyond `size`
/// go round again. The mapping is part of what a seed means, and must never change.
class Permutation {
 public:
  Permutation(size_t size, const Random& random)
      : size_(size),
        low_bits_(static_cast<unsigned>(std::bit_width(size) / 2)),
        high_count_(((size - 1) >> low_bits_) + 1) {
    for (size_t round = 0; round < keys_.size(); ++round) {
      keys_[round] = random.bits(round);
    }
  }

  size_t operator()(size_t index) const {
    const size_t low_mask = (size_t{1} << low_bits_) - 1;
    do {
      size_t high = index >> low_bits_;
      size_t low = index & low_mask;
      for (size_t round = 0; round < keys_.size(); round += 2) {
        high += (hash(low, keys_[round]) * high_count_) >> 32;
        high = std::min(high, high - high_count_);  // The remainder, as unsigned numbers wrap.
        low ^= hash(high, keys_[round + 1]) & low_mask;
      }
      index = high << low_bits_ | low;
    } while (index >= size_);
    return index;
  }

 private:
  // 32 well-mixed bits.
  static std::uint64_t hash(std::uint64_t value, std::uint64_t key) {
    value = (value + key) * 0xbf58476d1ce4e5b9;
    return ((value ^ (value >> 32)) * 0x94d049bb133111eb) >> 32;
  }

  size_t size_;
  unsigned low_bits_;
  size_t high_count_;
  std::array<std::uint64_t, 4> keys_{};
};

}  // namespace mlptrain
