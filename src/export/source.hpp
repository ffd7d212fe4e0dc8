#pragma once

#include <fmt/format.h>
#include <cmath>
#include <concepts>
#include <map>
#include <set>
#include <string>
#include <vector>
#include "export/names.hpp"
#include "model/blend.hpp"

namespace mlptrain::exporting {

/// What fills a template. There, `@key@` stands for a value, and whole lines are kept or dropped
/// by the lines `@if condition@`, `@else@` and `@end@`, which do not nest.
struct TemplateContext {
  std::map<std::string, std::string, std::less<>> values;
  std::set<std::string, std::less<>> conditions;  ///< The names of the conditions that are true.
};

/// The sizes, the conditions, and the comment that lists the inputs and outputs.
TemplateContext common_context(const Blend& blend, const std::string& function,
                               const Language& language);

/// Values are not searched for placeholders, so a user's text in one stays as it is.
std::string fill_template(std::string_view code, const TemplateContext& context);

/// The fewest digits that give the value back, always with a point or an exponent. A value too
/// small to be normal is zero, as it is to the kernels, since compilers warn of such constants.
std::string decimal(std::floating_point auto value) {
  const std::string text = fmt::format("{}", std::isnormal(value) ? value : 0);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// The formatted values with commas between them, in lines that fit 100 columns with an indent and
/// a suffix.
std::vector<std::string> wrapped(const auto& values, const auto& format_one) {
  constexpr size_t longest = 90;
  std::vector<std::string> lines;
  for (const auto& value : values) {
    const std::string item = format_one(value);
    if (lines.empty() || lines.back().size() + 2 + item.size() > longest) {
      lines.push_back(item);
    } else {
      lines.back() += ", " + item;
    }
  }
  return lines;
}

}  // namespace mlptrain::exporting
