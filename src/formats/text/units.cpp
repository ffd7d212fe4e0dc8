#include "formats/text/units.hpp"

#include "base/regex.hpp"
#include "base/text.hpp"

namespace mlptrain {
namespace {

// Symbols with their prefixes and powers, joined by a slash, a point, a star or a space.
bool is_unit(const std::string& cell) {
  static const std::string factor =
      R"(([munpkMGhcd]?(s|m|g|N|Nm|Pa|bar|K|V|A|W|Wh|J|eV|Hz|rad|mol|l|L|S|Ohm|ohm)|)"
      R"(1|C|F|h|hr|sec|min|yr|mo|dy|mn|deg[CFKT]?|in|ft|mi|nmi|lb[fm]?|kgf|psi[ag]?|ksi|atm|mmHg|)"
      R"(kts?|mph|kph|rpm|RPM|pp[mb]|dB[mA]?|%|TS|RN)(\^?-?\d)?)";
  static const Regex symbols(factor + "([/.* -]" + factor + ")*");
  static const Regex words(
      "(milli|micro|kilo|centi)?(strain|second|minute|hour|day|met(er|re)|inche?|feet|gram|newton|"
      "pascal|"
      "kelvin|celsius|degree|radian|volt|amp|ampere|watt|joule|hertz|knot|percent|micron)s?");
  constexpr size_t longest = 20;
  return is_bracketed(cell) || cell == "-" || cell == "--" ||
         (cell.size() <= longest &&
          (cell.find('\xB0') != std::string::npos ||  // The degree sign.
           symbols.matches_all_of(cell) || words.matches_all_of(lower_case(cell))));
}

}  // namespace

bool is_bracketed(std::string_view text) {
  const size_t kind = text.empty() ? std::string_view::npos : std::string_view("([{").find(text[0]);
  return kind < 3 && text.back() == ")]}"[kind];
}

// A single letter or a gap says less: "t" and "V" are names too.
bool are_units(std::span<const std::string> cells, size_t width) {
  constexpr size_t most_examined = 50;
  width = std::min(width, most_examined);
  size_t units = 0;
  size_t clear_ones = 0;
  for (size_t i = 0; i < width; ++i) {
    const bool is_empty = i >= cells.size() || cells[i].empty();
    const bool is_one = is_empty || is_unit(cells[i]);
    units += is_one ? 1 : 0;
    clear_ones += is_one && !is_empty && cells[i].size() > 1 ? 1 : 0;
  }
  return 2 * units > width || 2 * clear_ones >= width;
}

}  // namespace mlptrain
