#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/range.hpp"
#include "base/sparse.hpp"
#include "data/missing_codes.hpp"

namespace mlptrain {

/// The most columns that a file may have: a megapixel image in one row.
inline constexpr size_t most_columns = size_t{1} << 20;

/// A named axis of a NetCDF variable.
struct Dimension {
  std::string name;
  size_t size = 0;

  bool operator==(const Dimension&) const = default;
  void serialize(auto& archive) { archive(name, size); }
};
using Dimensions = std::vector<Dimension>;

/// A column of a table, or an array whose first axis runs over the rows.
struct Field {
  std::string name;
  size_t width = 1;
  std::optional<size_t> rows;  ///< If the file says so up front.
  /// It is data only if asked for by name: the index that pandas and R write, a coordinate, or a
  /// lone scalar.
  bool is_auxiliary = false;
  bool is_text = false;
  bool is_identifier = false;  ///< Text that differs in nearly every row.
  bool is_float32 = false;     ///< The file stores it so.
  std::vector<size_t> shape;   ///< An array's sizes as the user knows them. Empty for a column.
  bool na_is_word = false;     ///< Read `as_word`, the cell NA is a code such as EU, and no gap.
  /// Where axes have names: those that run over the rows and over the columns, the slowest first.
  Dimensions row_dims;
  Dimensions column_dims;
  std::string unit;  ///< From a text file's row of units.
};

/// Which lines of a text file made its table, from 1. Blank lines do not count.
struct LineUse {
  size_t header = 0;  ///< None if it is 0.
  Range rows;
  std::vector<Range> unused;  ///< The first stretches of them.
  size_t unused_count = 0;

  [[nodiscard]] std::string description() const;
};
/// Such as "line 3" or "lines 1-2, 40". Of many stretches it names the first.
std::string describe_lines(std::span<const Range> lines);

/// A column range of one field, and its first position (`slot`) in a row of a `Block`.
struct ColumnSlice {
  size_t field;
  Range columns;
  size_t slot;
  bool as_word = false;  ///< Cells then arrive as string indices, for `Source::word`.
};

/// A row-major view of doubles, which a `Source` fills.
struct Block {
  double* values;
  size_t rows;
  size_t width;

  [[nodiscard]] double* row(size_t index) const { return values + index * width; }
};

/// How many rows make a good block: half a megabyte stays in cache from the reader to its user,
/// and a few panels of rows keep the threads of a prediction busy.
constexpr size_t block_rows(size_t width) {
  constexpr size_t fewest_rows = 16;
  return std::max(
      {fewest_rows, (size_t{1} << 16) / width, std::min<size_t>(256, most_columns / width)});
}

/// Rows read once, from front to back. Each file format implements this.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  [[nodiscard]] virtual std::string format() const = 0;
  /// Whether someone gave each column a name, so that position must never stand in for one.
  [[nodiscard]] virtual bool has_header() const { return false; }

  /// Fills the block as far as rows are left, and returns their number. The picks stay the same
  /// until it has returned 0, after which only arrays can be read again. A missing value becomes
  /// NaN, and text in place of a number infinity.
  virtual size_t read(std::span<const ColumnSlice> picks, Block block) = 0;

  /// Whether reading can start at any row. Only then may the next two be called.
  [[nodiscard]] virtual bool can_seek() const { return false; }
  virtual void seek(size_t) {}
  /// Reads rows of a whole field as float32. False unless that holds them exactly.
  virtual bool read_float32(size_t, Range, float*) { return false; }

  /// All of a field, if the file stores it sparse. It lives as long as the source.
  virtual const SparseMatrix* sparse(size_t) { return nullptr; }

  /// For messages: where a row of the last block is in the file.
  [[nodiscard]] virtual std::string place(size_t row) const = 0;
  /// For messages: the last block's first text in place of a number, and its first missing cell.
  [[nodiscard]] const std::optional<std::string>& first_text() const { return first_text_; }
  [[nodiscard]] const std::optional<std::string>& first_gap() const { return first_gap_; }

  /// What the user should know of how the file was read. Some of it is known only at the end.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  void warn(const std::string& place, const std::string& text) {
    warnings_.push_back(place + ": " + text);
  }

  /// Of a text table, once all of it has been read.
  [[nodiscard]] virtual std::optional<LineUse> line_use() const { return std::nullopt; }
  /// What is worth saying then, if any lines were passed over.
  [[nodiscard]] virtual std::vector<std::string> notes() const;

  /// Before any reading.
  void set_missing_codes(MissingCodes codes) { codes_ = std::move(codes); }

  /// The arrays that the file has, but whose type is not read.
  [[nodiscard]] const std::vector<std::string>& unread() const { return unread_; }
  void set_unread(std::span<const std::string> arrays) {
    unread_.assign(arrays.begin(), arrays.end());
  }

  /// The text of a cell that was read `as_word`.
  [[nodiscard]] virtual std::string word(size_t field, double cell) const;

  /// Before any reading: overrules what the field's first cells suggest.
  void set_na_is_word(size_t field, bool is_word) { fields_[field].na_is_word = is_word; }

  /// Whether its samples may lie along its last axis. `transpose` comes before any reading.
  [[nodiscard]] virtual bool can_transpose(size_t) const { return false; }
  virtual void transpose(size_t) {}
  /// Before any reading: makes one sample of a field that is a list of numbers.
  virtual void take_as_one_sample(size_t) {}

  /// A LIBSVM file leaves out zeros, so it shows neither its width nor whether it counts from 0
  /// or 1. This is the index that it is taken to start from, and -1 for any other format.
  [[nodiscard]] virtual int first_index() const { return -1; }
  /// Before any reading: sets a LIBSVM matrix's width, and lowers its first index to the given one.
  virtual void set_sparse_width(size_t, int) {}

 protected:
  explicit Source(std::string name) : name_(std::move(name)) {}
  void adopt_warnings(const Source& other) {
    warnings_.insert(warnings_.end(), other.warnings_.begin(), other.warnings_.end());
  }

  /// Makes gaps of the cells that hold one of the codes.
  void mark_missing_codes(std::span<const ColumnSlice> picks, Block block);

  std::string name_;
  MissingCodes codes_;
  std::vector<Field> fields_;
  std::optional<std::string> first_text_;
  std::optional<std::string> first_gap_;

 private:
  std::vector<std::string> warnings_;
  std::vector<std::string> unread_;
};

/// A source of arrays, which knows each one's length.
class ArraySource : public Source {
 public:
  size_t read(std::span<const ColumnSlice> picks, Block block) final;
  void seek(size_t row) final { last_block_ = {row, row}; }
  [[nodiscard]] std::string place(size_t row) const final;

 protected:
  using Source::Source;

  /// Fills the block from row `first` on. Those rows exist in every picked field.
  virtual void fill(std::span<const ColumnSlice> picks, size_t first, Block block) = 0;

 private:
  Range last_block_;
};

using OpenSource = std::function<std::unique_ptr<Source>()>;

/// One file of a data set, and perhaps another that holds its targets.
struct Part {
  OpenSource data;
  OpenSource targets;
  std::vector<std::filesystem::path> files;
};

}  // namespace mlptrain
