#include "data/sampler.hpp"

namespace mlptrain {
namespace {

// More than this would push a step's own data out of the first-level cache. Long rows lose little,
// as the hardware sees them coming once they have started.
constexpr size_t prefetch_lines = 256;

}  // namespace

float* ResidentRows::start(const Order& order, size_t shard, const Order::Window& window) const {
  if (streamed) {
    return table.row((window.serial % 2 * shards.size() + shard - shards.begin) *
                     order.window_rows());
  }
  return table.row(order.rows_of(shard).begin - order.rows_of(shards.begin).begin);
}

Sampler::Sampler(const ResidentRows& holding, const Order& order, Range slots, size_t tile_rows,
                 bool with_keys)
    : holding_(holding),
      order_(order),
      slots_per_shard_(order.slots_per_shard()),
      first_shard_(order.shards_of(slots).begin),
      prefetched_floats_(
          std::min(holding.table.width, 1 + prefetch_lines / (slots.size() + 1) * line_floats)) {
  for (size_t shard = first_shard_; shard < order.shards_of(slots).end; ++shard) {
    shards_.push_back({{order, shard}, nullptr});
  }
  const size_t tile_length = tile_rows > 0 ? tile_rows : slots.size();
  for (size_t slot = slots.begin; slot < slots.end; slot += runs_.back().slots.size()) {
    const size_t tile = (slot - slots.begin) / tile_length;
    const size_t shard = slot / slots_per_shard_;
    const size_t origin = shard * slots_per_shard_;
    const size_t end =
        std::min({slots.end, slots.begin + (tile + 1) * tile_length, origin + slots_per_shard_});
    runs_.push_back({tile, shard - first_shard_, {slot - origin, end - origin}});
  }
  for (Draw* draw : {&current_, &next_}) {
    draw->rows.resize(slots.size());
    draw->keys.resize(with_keys ? slots.size() + line_floats : 0);
    draw->tiles.resize(tile_rows > 0 ? divide_up(slots.size(), tile_rows) : 1);
  }
}

std::span<const Batch> Sampler::tiles(size_t step) {
  if (step != next_step_) {
    prepare(step);
  }
  std::swap(current_, next_);
  prepare(step + 1);
  return current_.tiles;
}

void Sampler::enter(size_t step) {
  const Order::Window window = order_.window_at(step);
  window_steps_ = window.steps;
  last_rows_ = order_.rows_before(window.steps.end) - order_.rows_before(window.steps.end - 1);
  for (size_t i = 0; i < shards_.size(); ++i) {
    shards_[i].order.enter(window);
    shards_[i].start = holding_.start(order_, first_shard_ + i, window);
  }
}

void Sampler::prepare(size_t step) {
  if (step < window_steps_.begin || step >= window_steps_.end) {
    enter(step);
  }
  next_step_ = step;
  for (Batch& tile : next_.tiles) {
    tile = {{}, step + 1 == window_steps_.end ? last_rows_ : order_.batch_size};
  }
  const size_t drawn = (step - window_steps_.begin) * slots_per_shard_;
  const float** end = next_.rows.data();
  for (const Run& run : runs_) {
    const Shard& shard = shards_[run.shard];
    Rows& rows = next_.tiles[run.tile].rows;
    const float** const start = end - rows.size();
    const size_t first = end - next_.rows.data();
    end = fill(
        shard,
        {drawn + run.slots.begin, std::min(drawn + run.slots.end, shard.order.rows_in_window())},
        end);
    rows = {start, end};
    if (!next_.keys.empty()) {
      next_.tiles[run.tile].keys = &next_.keys[start - next_.rows.data()];
      draw_keys(run, {first, static_cast<size_t>(end - next_.rows.data())});
    }
  }
}

void Sampler::draw_keys(const Run& run, Range rows) {
  const Random random = Random(order_.seed, Stream::dropout).fork(next_step_);
  const size_t slot = (first_shard_ + run.shard) * slots_per_shard_ + run.slots.begin;
  for (size_t i = 0; i < rows.size(); ++i) {
    next_.keys[rows.begin + i] = static_cast<std::uint32_t>(random.bits(slot + i));
  }
}

const float** Sampler::fill(const Shard& shard, Range turns, const float** rows) const {
  const size_t width = holding_.table.width;
  const size_t ahead = prefetched_floats_;
  const float* const start = shard.start;
  for (size_t turn = turns.begin; turn < turns.end; ++turn) {
    const size_t index = shard.order.draw(turn);
    const float* row = start + width * (holding_.streamed ? index : shard.order.row(index));
    *rows++ = row;
    __builtin_prefetch(row);
    __builtin_prefetch(row + ahead - 1);
    for (size_t at = line_floats; at < ahead - 1; at += line_floats) {
      __builtin_prefetch(row + at);
    }
  }
  return rows;
}

}  // namespace mlptrain
