#include "formats/text/cells.hpp"

#include <charconv>
#include <cmath>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "data/source.hpp"

namespace mlptrain {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) {
    return std::nullopt;
  }
  if (error == std::errc::result_out_of_range && text.find("e-") != nowhere) {
    return 0.0;
  }
  return error == std::errc() && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

void replace_first(std::string& text, std::string_view from, std::string_view to) {
  if (const size_t at = text.find(from); at != nowhere) {
    text.replace(at, from.size(), to);
  }
}

// "12,345": twelve thousand to some, and twelve and a bit to others.
bool could_be_thousands(std::string_view text) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  const size_t comma = text.find(',');
  return comma >= 1 && comma <= 3 && text.size() == comma + 4 && text.front() != '0';
}

// Takes the separators out of "1,234,567.8", if they stand where they should.
void remove_grouping(std::string& text, char mark) {
  static const Regex grouped(R"(-?[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3}){0,100})");
  const size_t length = std::min({text.find(mark), text.find('e'), text.size()});
  const auto end = text.begin() + static_cast<std::ptrdiff_t>(length);
  if (text.find_first_of(",.' ") < length && grouped.matches_all_of({text.data(), length})) {
    const char separator = text[length - 4];
    text.erase(std::remove(text.begin(), end, separator), end);
  }
}

// A sign starts a new number if both sides have a point, which no date or exponent has.
void cut_touching(std::string_view word, std::vector<std::string_view>& cells) {
  size_t start = 0;
  bool has_point = false;
  for (size_t at = 0; at < word.size(); ++at) {
    const bool is_sign = (word[at] == '-' || word[at] == '+') && has_point && word[at - 1] <= '9';
    const size_t next = is_sign ? word.find_first_not_of("0123456789", at + 1) : nowhere;
    if ((next != nowhere && word[next] == '.') ||
        (at > 0 && (word[at] == '*') != (word[at - 1] == '*'))) {
      cells.push_back(word.substr(start, at - start));
      start = at;
      has_point = false;
    }
    has_point = has_point || word[at] == '.';
  }
  if (start < word.size()) {
    cells.push_back(word.substr(start));
  }
}

}  // namespace

const std::vector<std::string_view>& CellSplitter::split(std::string_view record) {
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(record.size());  // Cells point into it, so it must not move.
  const auto is_blank = [&](char letter) {
    return letter == ' ' || (letter == '\t' && delimiter_ != '\t');
  };
  const auto ends_cell = [&](char letter) {
    return letter == delimiter_ || (letter == '\t' && delimiter_ == ' ');
  };

  for (bool more = true; more && cells_.size() <= most_columns;) {
    record.remove_prefix(std::ranges::find_if_not(record, is_blank) - record.begin());
    std::string_view rest = record;
    const bool is_quoted = record.starts_with('"');
    const std::string_view inner = is_quoted ? take_quoted(rest) : std::string_view();
    const size_t length = std::ranges::find_if(rest, ends_cell) - rest.begin();
    // Text after the closing quote makes the whole of it plain text, which no number is.
    const bool only_quoted = is_quoted && trim(rest.substr(0, length)).empty();
    cells_.push_back(
        trim(only_quoted ? inner : record.substr(0, record.size() - rest.size() + length)));
    more = length < rest.size();
    record = rest.substr(length + (more ? 1 : 0));
  }

  full_count_ = cells_.size();
  while (!cells_.empty() && cells_.back().empty()) {
    cells_.pop_back();
  }
  return cells_;
}

std::string_view CellSplitter::take_quoted(std::string_view& rest) {
  const size_t start = unquoted_.size();
  while (rest.starts_with('"')) {
    const size_t close = std::min(rest.find('"', 1), rest.size());
    unquoted_ += rest.substr(1, close - 1);
    rest.remove_prefix(std::min(close + 1, rest.size()));
    if (rest.starts_with('"')) {
      unquoted_ += '"';
    }
  }
  return std::string_view(unquoted_).substr(start);
}

std::vector<std::string_view> split_loosely(std::string_view record) {
  std::vector<std::string_view> cells;
  for (size_t at = 0;
       (at = record.find_first_not_of(" \t", at)) != nowhere && cells.size() <= most_columns;) {
    const size_t close = record[at] == '"' ? std::min(record.find('"', at + 1), record.size()) : at;
    std::string_view word = record.substr(at, record.find_first_of(" \t", close) - at);
    at += word.size();
    if (word.size() > 1 && word.front() == '"' && word.back() == '"') {
      cells.push_back(word.substr(1, word.size() - 2));
    } else if (word.find_first_not_of("0123456789.+-eEdD*()") != nowhere) {
      cells.push_back(word);
    } else {
      // Alone in parentheses, a number is an accountant's negative one.
      if (word.starts_with('(') != word.ends_with(')')) {
        word.remove_prefix(std::min(word.find_first_not_of('('), word.size()));
        word = word.substr(0, word.find_last_not_of(')') + 1);
      }
      cut_touching(word, cells);
    }
  }
  return cells;
}

bool ends_in_quotes(std::string_view line, bool starts_in_quotes) {
  bool inside = starts_in_quotes;
  size_t closed_at = nowhere;
  for (size_t at = line.find('"'); at != nowhere; at = line.find('"', at + 1)) {
    if (inside) {
      inside = false;
      closed_at = at;
    } else {  // In the middle of a cell, as in 5" pipe, a quote is only a character.
      inside = at == 0 || at - 1 == closed_at ||
               std::string_view(",;|\t ").find(line[at - 1]) != nowhere;
    }
  }
  return inside;
}

std::optional<double> NumberParser::operator()(std::string_view cell) {
  if (mark_ == '.') {
    if (const std::optional<double> value = parse_plain(cell)) {
      return value;
    }
  }
  return parse_unusual(cell);
}

std::optional<double> NumberParser::parse_unusual(std::string_view cell) {
  std::string text = lower_case(cell);
  if (text == "true" || text == "false") {
    return text == "true" ? 1 : 0;
  }
  replace_first(text, "\u00A0", " ");  // no-break space
  replace_first(text, "\u2212", "-");  // minus sign
  replace_first(text, "d", "e");       // Fortran's double precision exponent
  text = std::string(trim(text));
  text.erase(0, text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);

  if (is_told_) {
    remove_grouping(text, mark_);
  }
  const size_t at = text.find_first_of(".,");
  const char mark = at == nowhere ? mark_ : text[at];
  if (mark_ == 0 ? mark == ',' && !comma_is_decimal_ && could_be_thousands(text) : mark != mark_) {
    return std::nullopt;
  }
  replace_first(text, ",", ".");
  // Fortran leaves out the E of an exponent with three digits.
  if (const size_t sign = text.size() - 4; at != nowhere && text.size() > 6 && at < sign &&
                                           (text[sign] == '-' || text[sign] == '+') &&
                                           text.find('e') == nowhere) {
    text.insert(sign, "e");
  }
  const std::optional<double> value = parse_plain(text);
  mark_ = value ? mark : mark_;
  return value;
}

bool is_infinity(std::string_view cell) {
  cell.remove_prefix(cell.starts_with('-') ? 1 : 0);
  return cell == "inf" || cell == "Inf";
}

bool looks_like_number(std::string_view cell) {
  return parse_plain(cell) || NumberParser(true)(cell);
}

}  // namespace mlptrain
