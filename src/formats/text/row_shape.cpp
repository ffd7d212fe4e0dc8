#include "formats/text/row_shape.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "formats/text/cells.hpp"

namespace mlptrain {
namespace {

constexpr std::string_view all_digits = "0123456789";

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

CellKind kind_of(std::string_view cell, const MissingCodes& codes) {
  const size_t first = cell.find_first_not_of("+-.,<>~$");
  const bool starts_with_digit = first < cell.size() && is_digit(cell[first]);
  if (!starts_with_digit && (is_missing(cell) || codes.has_word(cell))) {
    return CellKind::gap;
  }
  return looks_like_number(cell) || is_infinity(cell) ? CellKind::number
         : starts_with_digit                          ? CellKind::other
                                                      : CellKind::word;
}

bool reads_as_prose(Cells cells) {
  if (cells.empty()) {
    return false;
  }
  constexpr std::array keywords{"warning", "@", "@relation", "@attribute", "@data"};
  const auto assigns = [](std::string_view cell) { return cell.find('=') != std::string::npos; };
  const auto ends_in_colon = [](std::string_view cell) { return cell.ends_with(':'); };
  return std::ranges::count(cells, "=") > 0 || std::ranges::any_of(cells, ends_in_colon) ||
         2 * std::ranges::count_if(cells, assigns) >= std::ssize(cells) ||
         std::ranges::count(keywords, lower_case(cells[0].substr(0, cells[0].find(' ')))) > 0;
}

}  // namespace

Pattern::Pattern(Cells cells, size_t count, const MissingCodes& codes) : full_count(count) {
  for (const std::string_view cell : cells) {
    kinds.push_back(kind_of(cell, codes));
  }
  numbers = std::ranges::count(kinds, CellKind::number);
  words = std::ranges::count(kinds, CellKind::word);
  is_prose = words > 0 && words >= numbers && reads_as_prose(cells);
}

bool is_rule(std::string_view line) {
  return line.find_first_not_of("-=_+|~:#% \t") == std::string_view::npos &&
         std::ranges::any_of(std::array{"---", "===", "___", "~~~"}, [&](const char* stroke) {
           return line.find(stroke) != std::string_view::npos;
         });
}

bool is_mostly_numbers(std::string_view line) {
  constexpr std::string_view separators = " \t,;|()\"";
  std::ptrdiff_t lead = 0;
  for (size_t at = 0; (at = line.find_first_not_of(separators, at)) != std::string_view::npos;) {
    const std::string_view word = line.substr(at, line.find_first_of(separators, at) - at);
    lead += word.find_first_of(all_digits) <= 2 && looks_like_number(word) ? 1 : -1;
    at += word.size();
  }
  return lead > 0;
}

RowShape::RowShape(size_t width, std::span<const Pattern> rows, char delimiter)
    : is_numeric_(width), takes_label_(true), is_spaced_(delimiter == ' ') {
  constexpr size_t closing_rows = 5;
  std::vector<size_t> numbers(width);
  std::vector<size_t> others(width);
  for (size_t row = 0; row < rows.size(); ++row) {
    const std::vector<CellKind>& kinds = rows[row].kinds;
    for (size_t i = 0; i < std::min(width, kinds.size()); ++i) {
      (kinds[i] == CellKind::number ? numbers : others)[i] += kinds[i] == CellKind::gap ? 0 : 1;
    }
    // Names that are numbers or words, as part numbers are, label nothing.
    if (row + closing_rows < rows.size() && !kinds.empty() && kinds[0] == CellKind::word &&
        others[0] > 1) {
      takes_label_ = false;
    }
  }
  for (size_t i = 0; i < width; ++i) {
    is_numeric_[i] = numbers[i] > others[i] && (others[i] == 1 || numbers[i] >= 3 * others[i]);
  }
  numeric_columns_ = std::count(is_numeric_.begin(), is_numeric_.end(), true);
}

void RowShape::allow_words(size_t column) {
  numeric_columns_ -= is_numeric_[column] ? 1 : 0;
  is_numeric_[column] = false;
}

bool RowShape::is_plain_row(Cells cells) const {
  for (size_t i = 0; i < std::min(cells.size(), width()); ++i) {
    const std::string_view cell = cells[i];
    if (is_numeric_[i] && !cell.empty() &&
        !(is_digit(cell.back()) && cell.front() > '*' && cell.front() <= '9')) {
      return false;
    }
  }
  return cells.size() == width();
}

size_t RowShape::count_in_numeric(const Pattern& pattern, CellKind kind) const {
  size_t count = 0;
  for (size_t i = 0; i < std::min(width(), pattern.kinds.size()); ++i) {
    count += is_numeric_[i] && pattern.kinds[i] == kind ? 1 : 0;
  }
  return count;
}

// In doubt a line is a row or a misfit, and so is refused. Only what is plainly no sample is text.
LineKind RowShape::classify(Cells cells, const Pattern& pattern) const {
  const bool has_width = fits(cells.size(), pattern.full_count);
  const size_t words = conflicts(pattern);
  if (width() == 1 || numeric_columns_ == 0 || cells.empty() || (has_width && words == 0)) {
    return has_width ? LineKind::row : LineKind::misfit;
  }
  const bool starts_with_word = pattern.kinds[0] == CellKind::word;
  const bool has_label = is_numeric_[0] && takes_label_ && starts_with_word &&
                         cells[0].find_first_of(all_digits) == std::string_view::npos;
  if (!has_width) {
    const bool is_meant =
        (pattern.numbers > 0 && pattern.numbers + width() - numeric_columns_ >= pattern.words) ||
        (!is_spaced_ && cells.size() > 1 && words == 0);
    return is_meant && !has_label && !pattern.is_prose ? LineKind::misfit : LineKind::text;
  }
  const bool has_numbers = count_in_numeric(pattern, CellKind::number) > 0;
  if ((is_spaced_ && pattern.is_prose && words > 0) || (has_label && cells.size() == 1)) {
    return LineKind::text;
  }
  if (!has_numbers && words > 1 && pattern.kinds[0] != CellKind::other &&
      cells.back() != cells[cells.size() - 2]) {
    return LineKind::names;
  }
  return !has_label ? LineKind::row : is_spaced_ && words > 1 ? LineKind::text : LineKind::labelled;
}

}  // namespace mlptrain
