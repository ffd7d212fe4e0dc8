#pragma once

#include <cstdint>
#include <vector>

#include "base/batch.hpp"
#include "data/permutation.hpp"
#include "data/table.hpp"

namespace mlptrain {

enum class Shuffle { epoch, once, never };

/// Which rows make up each step. It knows nothing of ranks and threads, and holds no state.
struct Order {
  size_t rows = 1;
  size_t batch_size = 1;  ///< At most `rows`.
  Shuffle shuffle = Shuffle::epoch;
  bool drop_last = false;
  std::uint64_t seed = 0;

  [[nodiscard]] size_t steps_per_epoch() const {
    return drop_last ? rows / batch_size : divide_up(rows, batch_size);
  }
  /// How many rows the steps before this one have taken.
  [[nodiscard]] size_t rows_before(size_t step) const;
};

/// Gives one worker its rows of each global batch.
class Sampler {
 public:
  Sampler(TableView table, const Order& order, Seat seat);

  /// Valid until the next call. It also starts to fetch the rows of the step after.
  Batch batch(size_t step);

 private:
  void prepare(size_t step);

  TableView table_;
  Order order_;
  Seat seat_;
  Range full_share_;
  size_t prefetched_floats_;  // of each row
  Range epoch_steps_;         // The steps that `permutation_` serves.
  Permutation permutation_;
  std::vector<const float*> current_;
  std::vector<const float*> next_;
  size_t next_step_ = SIZE_MAX;
  size_t next_global_rows_ = 0;
};

}  // namespace mlptrain
