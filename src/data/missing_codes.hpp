#pragma once

#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Numbers and words that an instrument writes in place of a value.
namespace mlptrain {

/// Those that the user has declared.
class MissingCodes {
 public:
  MissingCodes() = default;
  explicit MissingCodes(std::span<const std::string> codes);

  [[nodiscard]] bool empty() const { return words_.empty(); }
  [[nodiscard]] bool has_word(std::string_view cell) const;
  [[nodiscard]] bool has_number(double value, bool is_float32) const;

 private:
  std::vector<std::string> words_;
  std::vector<double> numbers_;
};

/// Such as -99, 9999, -999.25, -32768 or 9.99e37, to six digits.
bool looks_like_code(double value);

/// The two least and the two greatest of a column's different values.
class Extremes {
 public:
  void add(double value) {
    if (value < above_least_ && value != least_) {
      above_least_ = std::max(least_, value);
      least_ = std::min(least_, value);
    }
    if (value > below_most_ && value != most_) {
      below_most_ = std::min(most_, value);
      most_ = std::max(most_, value);
    }
  }

  /// Those that look like codes, and lie far from all the other values.
  [[nodiscard]] std::vector<double> likely_codes() const;

 private:
  double least_ = HUGE_VAL;
  double above_least_ = HUGE_VAL;
  double below_most_ = -HUGE_VAL;
  double most_ = -HUGE_VAL;
};

std::string warning_of_code(const std::string& file, const std::string& column, double code);

}  // namespace mlptrain
