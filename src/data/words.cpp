#include "data/words.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace mlptrain {

double Words::index_of(std::string_view cell) {
  auto entry = indices_.find(cell);
  if (entry == indices_.end()) {
    if (is_missing_word(cell)) {
      return NAN;
    }
    entry = indices_.emplace(cell, words_.size()).first;
    words_.emplace_back(cell);
  }
  return static_cast<double>(entry->second);
}

bool is_missing_word(std::string_view cell) {
  constexpr std::array<std::string_view, 16> words{
      "",    "NA",   "N/A",  "n/a", "#N/A", "#NA",       "<NA>",        "NaN",
      "nan", "NULL", "null", "?",   "\\N",  "<missing>", "<undefined>", "#NV"};
  return std::find(words.begin(), words.end(), cell) != words.end();
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 17> words{
      "na", "n.a.", "NAN", "-nan",    "-NaN",  "None",    "none",  "Null",  "missing",
      ".",  "-",    "--",  "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NULL!"};
  return is_missing_word(cell) || std::find(words.begin(), words.end(), cell) != words.end();
}

bool look_like_identifiers(std::vector<std::string> cells) {
  constexpr size_t fewest = 20;
  std::erase_if(cells, is_missing_word);
  std::sort(cells.begin(), cells.end());
  const size_t count = cells.size();
  const size_t distinct = std::unique(cells.begin(), cells.end()) - cells.begin();
  return distinct >= fewest && 10 * distinct >= 9 * count;
}

}  // namespace mlptrain
