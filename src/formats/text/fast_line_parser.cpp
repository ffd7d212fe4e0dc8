#include "formats/text/fast_line_parser.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include "base/text.hpp"

namespace mlptrain {
namespace {

// The powers of ten that a double holds exactly.
constexpr std::array<double, 23> powers_of_ten{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

const char* add_digits(const char* at, std::uint64_t& number) {
  for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - unsigned{'0'}) < 10; ++at) {
    number = 10 * number + digit;
  }
  return at;
}

// Returns where the number ends, or null. Up to 15 digits and a power of ten are both exact, so
// their quotient is rounded correctly; std::from_chars takes any others. With fast_float 3.9 for
// all of them, `inspect` took 1.33 times as long on 6 million numbers of six digits.
const char* read_number(const char* start, const char* end, char mark, double& value) {
  const bool is_negative = *start == '-';
  const char* first = start + (is_negative ? 1 : 0);
  std::uint64_t digits = 0;
  const char* at = add_digits(first, digits);
  size_t count = at - first;
  size_t decimals = 0;
  if (*at == mark && at < end) {
    const char* fraction = at + 1;
    at = add_digits(fraction, digits);
    decimals = at - fraction;
    count += decimals;
  }
  if (count - 1 < 15 && (*at | 0x20) != 'e') {
    const double size =
        static_cast<double>(static_cast<std::int64_t>(digits)) / powers_of_ten[decimals];
    value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | std::uint64_t{is_negative}
                                                                           << 63);
    return at;
  }
  if (count == 0 || mark != '.') {
    return nullptr;
  }
  const auto [last, error] = std::from_chars(start, end, value);
  return error == std::errc() ? last : nullptr;
}

bool is_blank(char letter, char delimiter) {
  return letter == ' ' || (letter == '\t' && delimiter == ' ');
}

}  // namespace

FastLineParser::FastLineParser(char delimiter, std::span<const Field> fields,
                               std::span<const ColumnSlice> picks)
    : delimiter_(delimiter), columns_(fields.size()) {
  for (const ColumnSlice& pick : picks) {
    if (columns_[pick.field].kind != Column::unused) {
      columns_.clear();
      return;
    }
    columns_[pick.field] = {pick.as_word ? Column::word : Column::number, pick.slot,
                            fields[pick.field].na_is_word};
  }
}

bool FastLineParser::read(std::string_view line, char mark, StringPool& words, double* row) const {
  const char* at = line.data();
  const char* const end = at + line.size();
  const char delimiter = delimiter_;
  const auto ends_cell = [&](char letter) {
    return letter == delimiter || (letter == '\t' && delimiter == ' ');
  };
  mark = mark == delimiter || mark == 0 ? '\n' : mark;
  for (const Column& column : columns_) {
    while (is_blank(*at, delimiter)) {
      ++at;
    }
    if (column.kind == Column::number) {
      at = read_number(at, end, mark, row[column.slot]);
    } else {
      const char* const start = at;
      while (at < end && !ends_cell(*at) && *at != '"') {
        ++at;
      }
      if (at == start || (at < end && *at == '"')) {
        return false;
      }
      if (column.kind == Column::word &&
          std::isnan(row[column.slot] = words.index_of(trim({start, at}), column.na_is_word))) {
        return false;
      }
    }
    if (at == nullptr || &column == &columns_.back()) {
      return at != nullptr && (at == end || (at + 1 == end && ends_cell(*at)));
    }
    if (at == end || !ends_cell(*at++)) {
      return false;
    }
  }
  return false;
}

}  // namespace mlptrain
