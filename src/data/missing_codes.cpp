#include "data/missing_codes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cfloat>

#include "base/text.hpp"
#include "data/classes.hpp"

namespace mlptrain {
namespace {

// From here on, a value of any digits may be a fill value, such as NetCDF's 9.96921e36.
constexpr double least_fill_value = 9.9e19;

}  // namespace

MissingCodes::MissingCodes(std::span<const std::string> codes)
    : words_(codes.begin(), codes.end()) {
  for (const std::string& code : codes) {
    if (const std::optional<double> number = label_value(code)) {
      numbers_.push_back(*number);
    }
  }
}

bool MissingCodes::has_word(std::string_view cell) const {
  return std::ranges::find(words_, cell) != words_.end();
}

bool MissingCodes::has_number(double value, bool is_float32) const {
  return std::ranges::any_of(numbers_, [&](double code) {
    return code == value ||
           (is_float32 && std::abs(code) <= FLT_MAX && static_cast<float>(code) == value);
  });
}

bool looks_like_code(double value) {
  constexpr std::array<std::string_view, 4> others{"999.25", "32767", "32768", "65535"};
  if (!std::isfinite(value) || (value > -98.5 && value < 998.5)) {
    return false;
  }
  const std::string digits = fmt::format("{:.6g}", std::abs(value));
  return std::abs(value) >= least_fill_value ||
         digits.find_first_not_of("9.") >= std::min(digits.find('e'), digits.size()) ||
         std::ranges::find(others, digits) != others.end();
}

std::vector<double> Extremes::likely_codes() const {
  const double low = looks_like_code(least_) && least_ < 0 ? above_least_ : least_;
  const double high = looks_like_code(most_) && most_ > 0 ? below_most_ : most_;
  std::vector<double> codes;
  for (const auto& [value, gap] : {std::pair(least_, low - least_), {most_, most_ - high}}) {
    // A column that spans decades has wide gaps at its top.
    const double far = std::abs(value) >= least_fill_value ? 1e10 : 1;
    if (low < high && gap > far * (high - low)) {
      codes.push_back(value);
    }
  }
  return codes;
}

std::string warning_of_code(const std::string& file, const std::string& column, double code) {
  return fmt::format(
      "{}: {} holds {:.6g}, far from its other values. If that stands for a missing value, name it "
      "in data.missing_values.",
      file, quote(column), code);
}

}  // namespace mlptrain
