#include "data/permutation.hpp"

#include <bit>

namespace mlptrain {
namespace {

void draw(std::vector<std::uint32_t>& moves, size_t limit, const Random& random) {
  for (size_t i = 0; i < moves.size(); ++i) {
    moves[i] = static_cast<std::uint32_t>(((random.bits(i) >> 32) * limit) >> 32);
  }
}

}  // namespace

Permutation::Permutation(size_t size, const Random& random)
    : size_(size),
      low_bits_(static_cast<unsigned>(std::bit_width(size) / 2)),
      high_count_(((size - 1) >> low_bits_) + 1),
      high_moves_(double_rounds << low_bits_),
      low_moves_(double_rounds * high_count_) {
  rekey(random);
}

void Permutation::rekey(const Random& random) {
  draw(high_moves_, high_count_, random.fork(0));
  draw(low_moves_, size_t{1} << low_bits_, random.fork(1));
}

}  // namespace mlptrain
