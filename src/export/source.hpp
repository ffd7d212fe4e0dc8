#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>
#include "export/language.hpp"
#include "model/model.hpp"

namespace mlptrain::exporting {

/// What fills a template. There, `@key@` stands for a value, and whole lines are kept or dropped
/// by the lines `@if condition@`, `@else@` and `@end@`, which do not nest.
struct Blanks {
  std::map<std::string, std::string, std::less<>> values;
  std::set<std::string, std::less<>> conditions;  ///< Those that hold.
};

/// The sizes, the conditions, and the comment that lists the inputs and outputs.
Blanks common_blanks(const Model& model, const std::string& function, const Language& language);

/// Values are not searched for placeholders, so a user's text in one stays as it is.
std::string fill_template(std::string_view code, const Blanks& blanks);

/// The fewest digits that give the value back, always with a point or an exponent. A value too
/// small to be normal is zero, as it is to the kernels, since compilers warn of such constants.
std::string decimal(float value);
std::string decimal(double value);

/// The items with commas between them, in lines that fit 100 columns with an indent and a tail.
std::vector<std::string> wrapped(std::span<const std::string> items);

template <class Values, class Spell>
std::vector<std::string> spelled(const Values& values, const Spell& spell) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const auto& value : values) {
    items.push_back(spell(value));
  }
  return items;
}

}  // namespace mlptrain::exporting
