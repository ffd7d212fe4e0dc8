#pragma once

#include <algorithm>
#include <cstddef>

namespace mlptrain {

using std::size_t;

/// The indices from `begin` up to, but not including, `end`.
struct Range {
  size_t begin = 0;
  size_t end = 0;

  [[nodiscard]] constexpr size_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// Which of `count` equal workers this is, like an MPI rank with its communicator's size.
struct WorkerId {
  size_t index = 0;
  size_t count = 1;
};

constexpr size_t divide_up(size_t value, size_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr size_t round_up(size_t value, size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

/// A worker's part of `total` items. Parts differ by one item at most, and the first are the
/// larger.
constexpr Range share(size_t total, WorkerId id) {
  const size_t each = total / id.count;
  const size_t extra = total % id.count;
  const size_t begin = id.index * each + std::min(id.index, extra);
  return {begin, begin + each + (id.index < extra ? 1 : 0)};
}

/// A worker's part of `total` items, with boundaries at multiples of `grain`.
constexpr Range share(size_t total, WorkerId id, size_t grain) {
  const Range grains = share(divide_up(total, grain), id);
  return {std::min(total, grains.begin * grain), std::min(total, grains.end * grain)};
}

/// A worker's part of a range.
constexpr Range share(Range range, WorkerId id, size_t grain = 1) {
  const Range part = share(range.size(), id, grain);
  return {range.begin + part.begin, range.begin + part.end};
}

/// The index of the worker whose `share(total, worker)` holds `item`.
constexpr size_t owner_of(size_t item, size_t total, size_t workers) {
  const size_t each = total / workers;
  const size_t in_larger_parts = total % workers * (each + 1);
  return item < in_larger_parts ? item / (each + 1)
                                : total % workers + (item - in_larger_parts) / each;
}

}  // namespace mlptrain
