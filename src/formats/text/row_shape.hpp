#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/missing_codes.hpp"

/// What makes lines of text alike, so that they are rows of one table.
namespace mlptrain {

using Cells = std::span<const std::string_view>;

enum class CellKind : char {
  gap,
  number,
  word,
  other,  ///< It starts like a number: a date, a time, or a damaged number.
};

/// The kinds of a line's cells.
struct Pattern {
  Pattern() = default;
  /// `full_count` includes the empty cells at the end.
  Pattern(Cells cells, size_t full_count, const MissingCodes& codes);

  std::vector<CellKind> kinds;
  size_t full_count = 0;
  size_t numbers = 0;
  size_t words = 0;
  bool is_prose = false;  ///< A setting or a message, such as "span = 2" or "Warning: hot".
};

/// Such as "------  ------".
bool is_rule(std::string_view line);
/// Whether a line is mostly numbers, however it is cut.
bool is_mostly_numbers(std::string_view line);

enum class LineKind {
  row,
  labelled,  ///< Like a row, but for a word such as "Total" in a first column of numbers.
  names,     ///< As wide as a row, with words in place of its numbers.
  misfit,    ///< Meant as a row, but of another width.
  text,
};

/// A table's width, and which of its columns hold numbers.
class RowShape {
 public:
  RowShape() = default;
  /// `rows` are some of the table's first.
  RowShape(size_t width, std::span<const Pattern> rows, char delimiter);

  [[nodiscard]] bool fits(size_t cells, size_t full_count) const {
    return cells <= is_numeric_.size() && full_count >= is_numeric_.size();
  }
  /// A quick test that most rows pass, and nothing else does.
  [[nodiscard]] bool is_plain_row(Cells cells) const;
  [[nodiscard]] LineKind classify(Cells cells, const Pattern& pattern) const;
  /// How many numeric columns have a word in this line.
  [[nodiscard]] size_t conflicts(const Pattern& pattern) const {
    return count_in_numeric(pattern, CellKind::word);
  }
  [[nodiscard]] size_t count_in_numeric(const Pattern& pattern, CellKind kind) const;
  [[nodiscard]] size_t width() const { return is_numeric_.size(); }
  [[nodiscard]] size_t numeric_columns() const { return numeric_columns_; }

  /// For a column of labels, which may be numbers and words.
  void allow_words(size_t column);

 private:
  std::vector<bool> is_numeric_;
  size_t numeric_columns_ = 0;
  bool takes_label_ = false;
  bool is_spaced_ = false;
};

}  // namespace mlptrain
