#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "data/row_reader.hpp"

namespace mlptrain {

/// Rows of inputs followed by targets, in memory that someone else owns.
struct TableView {
  float* values = nullptr;
  size_t rows = 0;
  size_t width = 0;

  [[nodiscard]] float* row(size_t index) const { return values + index * width; }
  [[nodiscard]] TableView slice(Range range) const {
    return {row(range.begin), range.size(), width};
  }
};

/// A data set in float32.
class Table {
 public:
  /// The first `centred` columns get an origin near their values. Those and the last `derivatives`
  /// get a unit if they need one.
  Table(size_t width, size_t centred, size_t derivatives = 0);
  Table(const Table& other);
  Table(Table&&) = default;
  Table& operator=(const Table&) = delete;
  Table& operator=(Table&&) = default;
  ~Table() = default;

  /// Adds all of the reader's rows. Refuses those that memory, or a `budget` above 0, cannot hold.
  /// With a share below 1, it keeps that much of them at random.
  void append(RowReader& reader, double budget = 0, double sampled_share = 1);

  /// Of the rows from `first` on, keeps only `count`, evenly spaced.
  void subsample(size_t first, size_t count);

  /// Moves the marked rows to the end. Both parts keep their order.
  void hold_out(const std::vector<bool>& held);
  /// Replaces each index in a column by its entry in `moves`.
  void renumber(size_t column, std::span<const size_t> moves);
  /// Gives each text input a column for each of its categories. A gap becomes a gap in all of them.
  void encode(const Variables& inputs, const std::string& file);
  /// Replaces each gap in the first columns by that column's value.
  void fill_gaps(std::span<const double> values);

  [[nodiscard]] TableView view() const { return {values_.data(), rows_, width_}; }
  [[nodiscard]] const Storage& storage() const { return storage_; }
  [[nodiscard]] Buffer release() &&;

 private:
  void reserve(size_t rows, const std::string& file);
  void adapt_units(Block block);

  size_t width_;
  size_t centred_;
  size_t rows_ = 0;
  Buffer values_;
  Storage storage_;
  std::map<size_t, double> reaches_;  // of the columns whose unit may yet change
};

}  // namespace mlptrain
