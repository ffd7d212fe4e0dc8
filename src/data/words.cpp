#include "data/words.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace mlptrain {

double StringPool::index_of(std::string_view cell, bool na_is_word) {
  if (cell == na_word && !na_is_word) {
    return NAN;
  }
  auto entry = indices_.find(cell);
  if (entry == indices_.end()) {
    if (cell != na_word && is_missing_word(cell)) {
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
  return std::ranges::find(words, cell) != words.end();
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 17> words{
      "na", "n.a.", "NAN", "-nan",    "-NaN",  "None",    "none",  "Null",  "missing",
      ".",  "-",    "--",  "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NULL!"};
  const bool overflowed =  // Fortran fills a field with stars.
      cell.starts_with("***") && cell.find_first_not_of('*') == std::string_view::npos;
  return is_missing_word(cell) || overflowed || std::ranges::find(words, cell) != words.end();
}

bool look_like_codes(std::span<const std::string> cells) {
  constexpr size_t longest = 5;  // LATAM
  // Beside these, NA is a question that nobody answered.
  constexpr std::array<std::string_view, 7> answers{"YES",  "TRUE", "FALSE", "MALE",
                                                    "HIGH", "LOW",  "PASS"};
  return std::ranges::all_of(cells, [&](const std::string& cell) {
    const std::string_view word = trim(cell);
    const bool is_code =
        word.size() >= 2 && word.size() <= longest &&
        std::ranges::all_of(word, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
    return is_missing_word(word) || (is_code && std::ranges::find(answers, word) == answers.end());
  });
}

bool is_date(std::string_view cell) {
  static const Regex date(
      R"([(\[]?(\d+([-/])\d+\2\d|\d+:\d\d|\d+\.\d+\.(\d\d|\d{4})(?!\d)|\d{4}\.\d\d?\.\d|)"
      R"(\d{4}-W\d|\d\d?[- /][A-Za-z]{3,9}[- /]\d\d|[A-Za-z]{3,9} \d\d?, \d{4}))");
  cell = cell.substr(0, 30);
  return cell.find_first_of("0123456789") != std::string_view::npos &&
         !date.match_start(cell).empty();
}

bool look_like_identifiers(std::vector<std::string> cells) {
  constexpr size_t fewest = 20;
  std::erase_if(cells, is_missing_word);
  std::erase(cells, "NaT");  // "Not a time", of pandas and MATLAB.
  std::ranges::sort(cells);
  const size_t count = cells.size();
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return (cells.size() >= fewest && 10 * cells.size() >= 9 * count) ||
         (cells.size() > most_levels &&
          static_cast<size_t>(std::ranges::count_if(cells, is_date)) > most_levels);
}

}  // namespace mlptrain
