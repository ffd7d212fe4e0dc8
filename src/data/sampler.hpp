#pragma once

#include <vector>

#include "data/order.hpp"
#include "data/table.hpp"
#include "nn/objective.hpp"

namespace mlptrain {

/// The training rows that a node has in memory: some consecutive shards.
struct ResidentRows {
  TableView table;
  Range shards{0, 1};
  /// The table then holds two windows of each shard, `[serial % 2][shard][index]`.
  bool streamed = false;

  /// Where a shard's rows start, or those of one of its windows.
  [[nodiscard]] float* start(const Order& order, size_t shard, const Order::Window& window) const;
};

/// Gives one worker the rows for its slots of each global batch.
class Sampler {
 public:
  /// The slots are cut into tiles of `tile_rows`. With 0, they are one tile, even an empty one.
  /// `with_keys` gives each row a key for dropout, which depends on its slot and the step alone.
  Sampler(const ResidentRows& holding, const Order& order, Range slots, size_t tile_rows,
          bool with_keys = false);

  /// Valid until the next call. It also starts to fetch the rows of the step after.
  std::span<const Batch> tiles(size_t step);

 private:
  /// Slots that belong to one tile and one shard.
  struct Run {
    size_t tile;
    size_t shard;
    Range slots;  ///< Among those of the shard.
  };
  struct Shard {
    ShardOrder order;
    const float* start;
  };
  struct Draw {
    std::vector<const float*> rows;
    std::vector<std::uint32_t> keys;
    std::vector<Batch> tiles;
  };

  void enter(size_t step);
  void prepare(size_t step);
  void draw_keys(const Run& run, Range rows);
  const float** fill(const Shard& shard, Range turns, const float** rows) const;

  ResidentRows holding_;
  Order order_;
  size_t slots_per_shard_;
  size_t first_shard_;
  size_t prefetched_floats_;  // of each row
  std::vector<Shard> shards_;
  std::vector<Run> runs_;
  Range window_steps_;
  size_t last_rows_ = 0;  // of the window's last step
  Draw current_;
  Draw next_;
  size_t next_step_ = SIZE_MAX;
};

}  // namespace mlptrain
