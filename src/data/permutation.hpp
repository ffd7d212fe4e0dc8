#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "base/range.hpp"

namespace mlptrain {

/// A keyed shuffle of the indices below `size`, in memory of the order of its square root.
///
/// It is a Feistel network on a grid just large enough for the indices: each round moves one
/// coordinate by a random amount that depends on the other, which can always be undone. The few
/// results beyond `size` go round again. The mapping is part of what a seed means, and must never
/// change.
class Permutation {
 public:
  Permutation(size_t size, const Random& random)
      : size_(size),
        low_bits_(static_cast<unsigned>(std::bit_width(size) / 2)),
        high_count_(((size - 1) >> low_bits_) + 1),
        high_moves_(double_rounds << low_bits_),
        low_moves_(double_rounds * high_count_) {
    rekey(random);
  }

  /// Becomes another shuffle of the same size. It allocates nothing.
  void rekey(const Random& random) {
    draw(high_moves_, high_count_, random.fork(0));
    draw(low_moves_, size_t{1} << low_bits_, random.fork(1));
  }

  size_t operator()(size_t index) const {
    const size_t low_mask = (size_t{1} << low_bits_) - 1;
    do {
      size_t high = index >> low_bits_;
      size_t low = index & low_mask;
      for (size_t round = 0; round < double_rounds; ++round) {
        high += high_moves_[low * double_rounds + round];
        high = std::min(high, high - high_count_);  // The remainder, as unsigned numbers wrap.
        low ^= low_moves_[high * double_rounds + round];
      }
      index = high << low_bits_ | low;
    } while (index >= size_);
    return index;
  }

 private:
  static constexpr size_t double_rounds = 2;

  static void draw(std::vector<std::uint32_t>& moves, size_t limit, const Random& random) {
    for (size_t i = 0; i < moves.size(); ++i) {
      moves[i] = static_cast<std::uint32_t>(((random.bits(i) >> 32) * limit) >> 32);
    }
  }

  size_t size_;
  unsigned low_bits_;
  size_t high_count_;
  std::vector<std::uint32_t> high_moves_;  // [low][round]
  std::vector<std::uint32_t> low_moves_;   // [high][round]
};

}  // namespace mlptrain
