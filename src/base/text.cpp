#include "base/text.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace mlptrain {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter != b[j])});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) {
    text.remove_prefix(1);
  }
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) {
    text.remove_suffix(1);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return lowered;
}

std::string quote(std::string_view text) {
  constexpr size_t longest = 60;
  std::string quoted = "'";
  for (const char byte : text) {
    if (quoted.size() > longest && (!continues_character(byte) || quoted.size() > longest + 3)) {
      return quoted + "...'";
    }
    const auto code = static_cast<unsigned char>(byte);
    quoted += code < 0x20 || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return quoted + "'";
}

std::string quote_list(std::span<const std::string> texts) {
  const size_t shown = texts.size() <= 12 ? texts.size() : 6;
  std::string list;
  for (size_t i = 0; i < shown; ++i) {
    list += (i > 0 ? ", " : "") + quote(texts[i]);
  }
  if (shown < texts.size()) {
    list += fmt::format(" and {} more", with_commas(texts.size() - shown));
  }
  return list;
}

std::string suggestion(std::string_view word, std::span<const std::string> candidates) {
  const std::string wanted = lower_case(word.substr(0, 100));
  size_t fewest_edits = wanted.size() / 3 + 2;
  std::string hint;
  for (const std::string& candidate : candidates) {
    const size_t edits = edit_distance(wanted, lower_case(candidate.substr(0, 100)));
    if (edits < fewest_edits && edits < wanted.size()) {
      fewest_edits = edits;
      hint = fmt::format("Did you mean {}? ", quote(candidate));
    }
  }
  return hint;
}

std::string with_commas(size_t number) {
  if (number < 1000) {
    return std::to_string(number);
  }
  return fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string count_of(size_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : plural);
}

std::string format_share(double share) {
  const bool is_whole = std::abs(share) >= 1 && std::abs(share) < 1e4;
  return is_whole ? fmt::format("{:.0f}%", 100 * share) : fmt::format("{:.3g}%", 100 * share);
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) {
    bytes /= 1000;
  }
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

std::string format_seconds(double seconds) {
  if (seconds < 999.5e-6) {
    return fmt::format("{:.3g} us", seconds * 1e6);
  }
  if (seconds < 0.1) {
    return fmt::format("{:.3g} ms", seconds * 1e3);
  }
  if (seconds < 100) {
    return fmt::format("{:.1f} s", seconds);
  }
  const auto whole = std::llround(seconds);
  if (whole < 3600) {
    return fmt::format("{} min {} s", whole / 60, whole % 60);
  }
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace mlptrain
