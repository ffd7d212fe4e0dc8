#include "formats/text/column_kind.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include "formats/text/cells.hpp"

namespace mlptrain {
namespace {

// More different values than this are measurements or dates, and no categories such as "4 doors".
constexpr size_t most_levels = 12;

// Such as "2020-01-31", "31.1.2020", "1/31/20" or "12:30".
bool is_date(std::string_view cell) {
  const std::string_view front = cell.substr(0, cell.find_first_not_of("0123456789-/.:"));
  const auto count = [&](char mark) { return std::count(front.begin(), front.end(), mark); };
  const bool has_year =
      count('.') == 2 && front.size() - front.rfind('.') != 4;  // Else it has thousands.
  return front.size() >= 4 && front[0] >= '0' &&
         (count('-') == 2 || count('/') == 2 || count(':') > 0 || has_year);
}

// What follows the number at the start of "$1,200.50", "<0.5", "12%" or "43.0 mm". Nothing if there
// is no such number.
std::optional<std::string_view> unit_of(std::string_view cell) {
  for (const std::string_view sign : {"<", ">", "~", "-", "+", "$", "€", "£", " "}) {
    cell.remove_prefix(cell.starts_with(sign) ? sign.size() : 0);
  }
  const std::string_view number = cell.substr(0, cell.find_first_not_of("0123456789.,' "));
  const std::string_view unit = cell.substr(number.size());
  const bool stands_apart = number.find_first_of("., ") != std::string_view::npos ||
                            !std::isalpha(static_cast<unsigned char>(unit.empty() ? ' ' : unit[0]));
  const bool is_one = number.find_first_of("0123456789") != std::string_view::npos &&
                      stands_apart && !unit.starts_with('-');
  return is_one ? std::optional(unit) : std::nullopt;
}

}  // namespace

void classify(Field& field, std::vector<std::string> cells) {
  size_t numbers = 0;
  std::set<std::string_view> measurements;
  std::set<std::string_view> dates;
  for (const std::string& cell : cells) {
    const bool is_number = looks_like_number(cell) || is_infinity(cell);
    if (!is_number && is_date(cell)) {
      dates.insert(cell);
    } else if (const std::optional<std::string_view> unit = is_number ? "" : unit_of(cell);
               unit && unit->size() <= 6) {
      measurements.insert(cell);
      numbers += unit->empty() || unit == "%" || unit == "€" ? 1 : 0;
    }
  }
  const bool has_dates = dates.size() > most_levels;
  field.is_text = 2 * numbers < cells.size() && measurements.size() <= most_levels;
  field.na_is_word = look_like_codes(cells);
  field.is_identifier = field.is_text && (has_dates || look_like_identifiers(std::move(cells)));
}

}  // namespace mlptrain
