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
struct TemplateContext {
  std::map<std::string, std::string, std::less<>> values;
  std::set<std::string, std::less<>> conditions;  ///< The names of the conditions that are true.
};

/// The sizes, the conditions, and the comment that lists the inputs and outputs.
TemplateContext common_context(const Model& model, const std::string& function,
                               const Language& language);

/// Values are not searched for placeholders, so a user's text in one stays as it is.
std::string fill_template(std::string_view code, const TemplateContext& context);

/// The fewest digits that give the value back, always with a point or an exponent. A value too
/// small to be normal is zero, as it is to the kernels, since compilers warn of such constants.
std::string decimal(float value);
std::string decimal(double value);

/// The items with commas between them, in lines that fit 100 columns with an indent and a suffix.
std::vector<std::string> wrapped(std::span<const std::string> items);

template <class Values, class Format>
std::vector<std::string> format_each(const Values& values, const Format& format_one) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const auto& value : values) {
    items.push_back(format_one(value));
  }
  return items;
}

}  // namespace mlptrain::exporting
