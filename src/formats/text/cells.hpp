#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/range.hpp"
#include "data/words.hpp"

namespace mlptrain {

/// Cuts records into cells, without their quotes and outer spaces.
class CellSplitter {
 public:
  /// A space stands for any run of spaces and tabs.
  explicit CellSplitter(char delimiter) : delimiter_(delimiter) {}

  /// Valid until the next call, and while the record is. Empty cells at the end are left out.
  const std::vector<std::string_view>& split(std::string_view record);
  /// How many cells the last record had, with those empty ones.
  [[nodiscard]] size_t full_count() const { return full_count_; }

 private:
  std::string_view take_quoted(std::string_view& rest);

  char delimiter_;
  std::vector<std::string_view> cells_;
  size_t full_count_ = 0;
  std::string unquoted_;
};

/// Cuts at any spaces and tabs, at the parentheses of a vector, and between numbers that touch.
std::vector<std::string_view> split_loosely(std::string_view record);

/// Whether a quoted cell is still open at the end of this line, given whether one was at its start.
bool ends_in_quotes(std::string_view line, bool starts_in_quotes);

/// Reads the numbers of one file. Unless the user names the decimal mark, the first point or comma
/// settles it, and the other is then refused: it would be a thousands separator.
class NumberParser {
 public:
  /// With `comma_is_decimal`, "1,234" is taken to be a little over one even before that is settled.
  explicit NumberParser(bool comma_is_decimal, char mark = 0)
      : comma_is_decimal_(comma_is_decimal), is_told_(mark != 0), mark_(mark) {}

  /// 0 until it is settled.
  [[nodiscard]] char mark() const { return mark_; }

  /// A finite number, or nothing.
  std::optional<double> operator()(std::string_view cell);

 private:
  std::optional<double> parse_unusual(std::string_view cell);

  bool comma_is_decimal_;
  bool is_told_;
  char mark_;
};

/// As NumPy, MATLAB or R writes it.
bool is_infinity(std::string_view cell);

/// Whether the cell would be a number in some file.
bool looks_like_number(std::string_view cell);

}  // namespace mlptrain
