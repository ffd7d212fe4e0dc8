#pragma once

#include <algorithm>
#include <vector>

#include "base/random.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// The place in a reservoir for the item that comes at this index. One past its end is not kept.
inline size_t reservoir_place(size_t index, size_t capacity) {
  return index < capacity ? index : Random(0, Stream::split).bits(index) % (index + 1);
}

/// Rows in the user's units, as a `RowReader` gives them. Of more than its capacity, it keeps a
/// random choice: a stride could fall into step with a grid.
class RowSample {
 public:
  RowSample() = default;
  RowSample(size_t width, size_t capacity) : width_(width), capacity_(capacity) {}

  /// `number` is the row's place in its files.
  void add(const double* row, size_t number) {
    if (const size_t place = reservoir_place(seen_++, capacity_); place < capacity_) {
      numbers_.resize(std::max(numbers_.size(), place + 1));
      values_.resize(numbers_.size() * width_);
      numbers_[place] = number;
      std::copy_n(row, width_, &values_[place * width_]);
    }
  }
  [[nodiscard]] RowSample thinned(size_t capacity) const {
    RowSample fewer(width_, capacity);
    for (size_t row = 0; row < size(); ++row) {
      fewer.add(block().row(row), numbers_[row]);
    }
    return fewer;
  }

  [[nodiscard]] size_t size() const { return numbers_.size(); }
  [[nodiscard]] std::span<const size_t> numbers() const { return numbers_; }
  [[nodiscard]] Block block() const {
    return {const_cast<double*>(values_.data()), size(), width_};
  }

 private:
  size_t width_ = 0;
  size_t capacity_ = 0;
  size_t seen_ = 0;
  std::vector<double> values_;
  std::vector<size_t> numbers_;
};

}  // namespace mlptrain
