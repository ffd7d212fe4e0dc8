#pragma once

#include <span>
#include <string_view>
#include <vector>
#include "data/source.hpp"
#include "data/words.hpp"

namespace mlptrain {

/// The fast path for a line of unquoted, complete cells. It parses in one pass, without splitting.
class FastLineParser {
 public:
  FastLineParser() = default;
  FastLineParser(char delimiter, std::span<const Field> fields, std::span<const ColumnSlice> picks);

  /// Fills the row, or gives up on a quote, a gap, a wrong width or a number in another form.
  /// `mark` is the decimal mark, or 0 for whole numbers only. A line end or a zero must follow the
  /// line.
  bool read(std::string_view line, char mark, StringPool& words, double* row) const;

 private:
  struct Column {
    enum { unused, number, word } kind = unused;
    size_t slot = 0;
    bool na_is_word = false;
  };

  char delimiter_ = ',';
  std::vector<Column> columns_;  // none if a column is picked twice
};

}  // namespace mlptrain
