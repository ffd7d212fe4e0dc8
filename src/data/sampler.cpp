#include "data/sampler.hpp"

namespace mlptrain {
namespace {

// More than this would push a step's own data out of the first-level cache. Long rows lose little,
// as the hardware sees them coming once they have started.
constexpr size_t prefetch_lines = 256;

}  // namespace

size_t Order::rows_before(size_t step) const {
  const size_t per_epoch = drop_last ? rows - rows % batch_size : rows;
  return step / steps_per_epoch() * per_epoch + step % steps_per_epoch() * batch_size;
}

Sampler::Sampler(TableView table, const Order& order, Seat seat)
    : table_(table),
      order_(order),
      seat_(seat),
      full_share_(share(order.batch_size, seat)),
      prefetched_floats_(
          std::min(table.width, 1 + prefetch_lines / (full_share_.size() + 1) * line_floats)),
      permutation_(order.rows, Random(order.seed, Stream::order)) {
  current_.reserve(full_share_.size());
  next_.reserve(full_share_.size());
}

Batch Sampler::batch(size_t step) {
  if (step != next_step_) {
    prepare(step);
  }
  current_.swap(next_);
  const Batch batch{current_, next_global_rows_};
  prepare(step + 1);
  return batch;
}

void Sampler::prepare(size_t step) {
  if (step < epoch_steps_.begin || step >= epoch_steps_.end) {
    const size_t steps = order_.steps_per_epoch();
    const size_t epoch = step / steps;
    const Random random(order_.seed, Stream::order);
    epoch_steps_ = {epoch * steps, (epoch + 1) * steps};
    permutation_.rekey(random.fork(order_.shuffle == Shuffle::epoch ? epoch : 0));
  }
  const size_t first = (step - epoch_steps_.begin) * order_.batch_size;
  next_step_ = step;
  next_global_rows_ = std::min(order_.batch_size, order_.rows - first);
  const Range mine =
      next_global_rows_ == order_.batch_size ? full_share_ : share(next_global_rows_, seat_);

  next_.resize(mine.size());
  const TableView table = table_;  // Copies can stay in registers.
  const bool shuffles = order_.shuffle != Shuffle::never;
  const size_t ahead = prefetched_floats_;
  size_t position = first + mine.begin;
  for (const float*& row : next_) {
    row = table.row(shuffles ? permutation_(position) : position);
    ++position;
    __builtin_prefetch(row);
    __builtin_prefetch(row + ahead - 1);
    for (size_t at = line_floats; at < ahead - 1; at += line_floats) {
      __builtin_prefetch(row + at);
    }
  }
}

}  // namespace mlptrain
