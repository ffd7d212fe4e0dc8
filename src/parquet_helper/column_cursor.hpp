#pragma once

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <span>
#include <unordered_map>

#include "formats/parquet/protocol.hpp"

namespace mlptrain::parquet_helper {

Kind kind_of(const parquet::ColumnDescriptor& column);

/// The distinct words of some rows.
class Words {
 public:
  double index_of(std::string word);
  [[nodiscard]] const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_;
  std::unordered_map<std::string, size_t> indices_;
};

/// Reads one flat column of one row group from front to back. It holds one page at a time, and
/// passes over pages without unpacking them.
class ColumnCursor {
 public:
  ColumnCursor(parquet::RowGroupReader& group, int column);
  ColumnCursor(const ColumnCursor&) = delete;
  ColumnCursor& operator=(const ColumnCursor&) = delete;

  /// The first row that can still be read.
  [[nodiscard]] std::int64_t position() const { return position_; }
  void read(std::int64_t first_row, std::span<double> cells, Words& words);

 private:
  template <class Type>
  void read_as(std::int64_t first_row, std::span<double> cells, const auto& to_cell);

  std::shared_ptr<parquet::ColumnReader> reader_;
  std::int64_t position_ = 0;
  std::int64_t page_end_ = 0;
  std::int64_t wanted_ = 0;
};

}  // namespace mlptrain::parquet_helper
