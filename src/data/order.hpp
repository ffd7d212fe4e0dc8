#pragma once

#include <cstdint>

#include "data/permutation.hpp"

namespace mlptrain {

enum class Shuffle { epoch, once, never };

/// Which rows make up each step. It knows nothing of ranks, threads or memory, and holds no state.
///
/// The rows are cut into shards of equal length, and a batch into as many runs of slots, each of
/// which one shard fills. In an epoch's last batch, some slots may stay empty.
struct Order {
  size_t rows = 1;
  size_t batch_size = 1;  ///< A multiple of `shards`. Only a full batch may exceed `rows`.
  Shuffle shuffle = Shuffle::epoch;
  bool drop_last = false;
  std::uint64_t seed = 0;
  size_t shards = 1;
  /// Unless it is 0, a shard is cut into blocks, the blocks are shuffled, and rows are then
  /// shuffled only within windows of about this many.
  size_t window = 0;

  [[nodiscard]] size_t steps_per_epoch() const {
    return drop_last ? rows / batch_size : divide_up(rows, batch_size);
  }
  /// How many rows the steps before this one have taken.
  [[nodiscard]] size_t rows_before(size_t step) const;

  [[nodiscard]] size_t slots_per_shard() const { return batch_size / shards; }
  [[nodiscard]] Range rows_of(size_t shard) const { return share(rows, {shard, shards}); }
  /// The shards that fill these slots.
  [[nodiscard]] Range shards_of(Range slots) const;

  /// Both are whole steps' worth, so that all shards change windows at the same step.
  [[nodiscard]] size_t block_rows() const;
  [[nodiscard]] size_t window_rows() const;

  /// A stretch of steps that draws on the same rows.
  struct Window {
    size_t epoch;
    size_t index;   ///< Within its epoch.
    size_t serial;  ///< Within the run.
    Range steps;
  };
  [[nodiscard]] Window window_at(size_t step) const;
};

/// One shard's part of the order, a window at a time. A window's rows are indexed block by block.
class ShardOrder {
 public:
  ShardOrder(const Order& order, size_t shard);

  /// It allocates nothing.
  void enter(const Order::Window& window);

  [[nodiscard]] size_t rows_in_window() const { return window_.size(); }
  /// The index of the row that is drawn at this turn.
  [[nodiscard]] size_t draw(size_t turn) const {
    return order_.shuffle == Shuffle::never ? turn : (is_full_ ? full_ : short_)(turn);
  }
  /// The row with this index, counted from the start of the shard.
  [[nodiscard]] size_t row(size_t index) const {
    return order_.window == 0 ? index : find_row(index);
  }

 private:
  [[nodiscard]] size_t find_row(size_t index) const;

  Order order_;
  size_t shard_;
  size_t rows_;
  size_t block_rows_;
  size_t whole_blocks_;  // The rows that are left over come after them.
  Permutation blocks_;
  Permutation full_;
  Permutation short_;  // for the last window
  Range window_;       // among the rows in the order of the shuffled blocks
  bool is_full_ = true;
};

}  // namespace mlptrain
