#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "base/range.hpp"

namespace mlptrain {

/// R writes it for a missing value. It also stands for North America, Namibia and sodium.
inline constexpr std::string_view na_word = "NA";

/// Interns a file's text cells: each distinct string gets an index.
class StringPool {
 public:
  /// NaN for a cell that stands for a missing word.
  double index_of(std::string_view cell, bool na_is_word);
  [[nodiscard]] const std::string& at(double index) const {
    return words_[static_cast<size_t>(index)];
  }

  [[nodiscard]] const std::vector<std::string>& all() const { return words_; }

 private:
  std::vector<std::string> words_;
  std::map<std::string, size_t, std::less<>> indices_;
};

/// Empty, or one of the words that tools write for a missing value.
bool is_missing_word(std::string_view cell);
/// For numeric columns: `is_missing_word`, or a marker such as "None" or "-".
bool is_missing(std::string_view cell);

/// Whether a column's first cells are short codes in capitals, so that NA would be one of them.
bool look_like_codes(std::span<const std::string> cells);

/// More different values than this are measurements or dates, and no categories such as "4 doors".
inline constexpr size_t most_levels = 12;

/// Such as "2020-01-31", "31.1.2020", "1/31/20", "31-Jan-2020" or "12:30", or a range of them.
bool is_date(std::string_view cell);

/// Whether a text column's first cells are dates, or differ so much that they name the rows. It
/// then has no categories.
bool look_like_identifiers(std::vector<std::string> cells);

}  // namespace mlptrain
