#pragma once

#include "formats/text/cells.hpp"
#include "formats/text/row_shape.hpp"

namespace mlptrain {

/// Cuts a table's lines into cells, and says what each line is. Between spaces or tabs, a line that
/// makes no good row is tried in two more ways: loosely, and at the edges of fixed-width columns.
class TableSplitter {
 public:
  TableSplitter(char delimiter, RowShape shape, MissingCodes codes, std::vector<size_t> edges)
      : delimiter_(delimiter),
        splitter_(delimiter),
        shape_(std::move(shape)),
        codes_(std::move(codes)),
        edges_(std::move(edges)) {}

  LineKind split(std::string_view record);

  /// Of the last record, while it lives. Empty cells at the end are left out.
  [[nodiscard]] Cells cells() const { return cells_; }
  [[nodiscard]] size_t full_count() const { return full_count_; }
  [[nodiscard]] RowShape& shape() { return shape_; }

 private:
  bool adopt(std::vector<std::string_view> cells);

  char delimiter_;
  CellSplitter splitter_;
  RowShape shape_;
  MissingCodes codes_;
  std::vector<size_t> edges_;  // where each column ends, if that is the same in all rows
  std::vector<std::string_view> recut_;
  Cells cells_;
  size_t full_count_ = 0;
};

}  // namespace mlptrain
