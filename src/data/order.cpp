#include "data/order.hpp"

namespace mlptrain {
namespace {

// Enough to mix a file that is sorted, and few enough for a block to be one long read.
constexpr size_t blocks_per_window = 64;

Permutation unkeyed(size_t size) {
  return {std::max<size_t>(1, size), Random(0, Stream::order)};
}

}  // namespace

size_t Order::rows_before(size_t step) const {
  const size_t per_epoch = drop_last ? rows - rows % batch_size : rows;
  return step / steps_per_epoch() * per_epoch + step % steps_per_epoch() * batch_size;
}

Range Order::shards_of(Range slots) const {
  return slots.size() == 0
             ? Range{}
             : Range{slots.begin / slots_per_shard(), divide_up(slots.end, slots_per_shard())};
}

size_t Order::block_rows() const {
  const size_t each = slots_per_shard();
  const size_t longest = round_up(rows_of(0).size(), each);
  return window == 0
             ? longest
             : each * std::max<size_t>(1, std::min(window, longest) / (blocks_per_window * each));
}

size_t Order::window_rows() const {
  const size_t block = block_rows();
  return std::clamp(window / block * block, block, round_up(rows_of(0).size(), block));
}

Order::Window Order::window_at(size_t step) const {
  const size_t per_epoch = steps_per_epoch();
  const size_t per_window = window_rows() / slots_per_shard();
  const size_t epoch = step / per_epoch;
  const size_t index = step % per_epoch / per_window;
  const size_t first = epoch * per_epoch + index * per_window;
  return {epoch,
          index,
          epoch * divide_up(per_epoch, per_window) + index,
          {first, std::min(first + per_window, (epoch + 1) * per_epoch)}};
}

ShardOrder::ShardOrder(const Order& order, size_t shard)
    : order_(order),
      shard_(shard),
      rows_(order.rows_of(shard).size()),
      block_rows_(order.block_rows()),
      whole_blocks_(rows_ / block_rows_),
      blocks_(unkeyed(whole_blocks_)),
      full_(unkeyed(rows_ < order.window_rows() ? 0 : order.window_rows())),
      short_(unkeyed(rows_ % order.window_rows())) {}

void ShardOrder::enter(const Order::Window& window) {
  const size_t length = order_.window_rows();
  window_ = {std::min(rows_, window.index * length), std::min(rows_, (window.index + 1) * length)};
  is_full_ = window_.size() == length;
  const Random random = Random(order_.seed, Stream::order)
                            .fork(order_.shuffle == Shuffle::epoch ? window.epoch : 0)
                            .fork(shard_);
  blocks_.rekey(random.fork(0));
  (is_full_ ? full_ : short_).rekey(random.fork(1 + window.index));
}

size_t ShardOrder::find_row(size_t index) const {
  const size_t position = window_.begin + index;
  const size_t block = position / block_rows_;
  const bool stays = block == whole_blocks_ || order_.shuffle == Shuffle::never;
  return stays ? position : blocks_(block) * block_rows_ + position % block_rows_;
}

}  // namespace mlptrain
