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

/// One of `count` equal partners.
struct Seat {
  size_t index = 0;
  size_t count = 1;
};

constexpr size_t divide_up(size_t value, size_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr size_t round_up(size_t value, size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

/// A seat's part of `total` items. Parts differ by one item at most, and the first are the larger.
constexpr Range share(size_t total, Seat seat) {
  const size_t each = total / seat.count;
  const size_t extra = total % seat.count;
  const size_t begin = seat.index * each + std::min(seat.index, extra);
  return {begin, begin + each + (seat.index < extra ? 1 : 0)};
}

/// The same, cut only at multiples of `grain`.
constexpr Range share(size_t total, Seat seat, size_t grain) {
  const Range grains = share(divide_up(total, grain), seat);
  return {std::min(total, grains.begin * grain), std::min(total, grains.end * grain)};
}

/// A seat's part of a range.
constexpr Range share(Range range, Seat seat, size_t grain = 1) {
  const Range part = share(range.size(), seat, grain);
  return {range.begin + part.begin, range.begin + part.end};
}

/// The index of the seat whose `share(total, seat)` holds `item`.
constexpr size_t sharer_of(size_t item, size_t total, size_t seats) {
  const size_t each = total / seats;
  const size_t in_larger_parts = total % seats * (each + 1);
  return item < in_larger_parts ? item / (each + 1)
                                : total % seats + (item - in_larger_parts) / each;
}

}  // namespace mlptrain
