#include "formats/netcdf/coordinates.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"
#include "data/grid.hpp"

namespace mlptrain {
namespace {

// The step's initial and the epoch's numbers, up to the last that is not zero. Minutes, months,
// milliseconds and microseconds take three letters.
std::pair<std::string, std::vector<long>> meaning_of_units(const std::string& units) {
  constexpr const char* digits = "0123456789";
  std::vector<long> epoch;
  for (size_t at = units.find_first_of(digits); at != std::string::npos;
       at = units.find_first_of(digits, units.find_first_not_of(digits, at))) {
    epoch.push_back(std::strtol(&units[at], nullptr, 10));
  }
  while (!epoch.empty() && epoch.back() == 0) {
    epoch.pop_back();
  }
  const std::string step = lower_case(std::string(trim(units)));
  return {step.substr(0, step.starts_with('m') ? 3 : 1), epoch};
}

// The Gregorian ones differ only before 1582, and xarray turns one into another.
std::string meaning_of_calendar(const std::string& calendar) {
  const std::map<std::string, std::string> synonyms{{"standard", ""},
                                                    {"gregorian", ""},
                                                    {"proleptic_gregorian", ""},
                                                    {"noleap", "365_day"},
                                                    {"all_leap", "366_day"}};
  return synonyms.contains(calendar) ? synonyms.at(calendar) : calendar;
}

}  // namespace

std::vector<std::string> read_labels(NetcdfVariable variable, std::span<const size_t> shape) {
  constexpr double most_values = 1e8;
  std::vector<std::string> labels;
  if (product_of(shape) == 0 || product_of(shape) > most_values) {
    return labels;
  }
  if (shape.size() == 2) {
    std::string all(shape[0] * shape[1], '\0');
    nc_get_var_text(variable.group, variable.id, all.data());
    for (size_t at = 0; at < all.size(); at += shape[1]) {
      const std::string_view padded = std::string_view(all).substr(at, shape[1]);
      labels.emplace_back(trim(padded.substr(0, padded.find('\0'))));
    }
  } else if (std::vector<char*> all(shape[0]);
             nc_get_var_string(variable.group, variable.id, all.data()) == NC_NOERR) {
    for (const char* label : all) {
      labels.emplace_back(trim(label != nullptr ? label : ""));
    }
    nc_free_string(all.size(), all.data());
  }
  return labels;
}

TimeScale::TimeScale(NetcdfVariable variable)
    : units_(text_attribute(variable, "units")),
      calendar_(lower_case(text_attribute(variable, "calendar"))) {}

bool TimeScale::differs_from(const TimeScale& other) const {
  return units_.find(" since ") != std::string::npos &&
         other.units_.find(" since ") != std::string::npos &&
         (meaning_of_units(units_) != meaning_of_units(other.units_) ||
          meaning_of_calendar(calendar_) != meaning_of_calendar(other.calendar_));
}

std::string TimeScale::description() const {
  return quote(units_) +
         (calendar_.empty() ? "" : fmt::format(" in the calendar {}", quote(calendar_)));
}

}  // namespace mlptrain
