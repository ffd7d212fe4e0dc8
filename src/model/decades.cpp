#include "model/decades.hpp"

namespace mlptrain {
namespace {

constexpr size_t least_values = 10;

// The 5th, 50th and 95th percentiles, so that a few values near zero decide nothing.
std::array<double, 3> percentiles(std::vector<double>& values) {
  std::ranges::sort(values);
  const size_t tail = values.size() / 20;
  return {values[tail], values[values.size() / 2], values[values.size() - 1 - tail]};
}

}  // namespace

// Values that are even on 0 to 1 have a ratio of 19, and their median in the middle. The logarithm
// of a target also changes which errors count, so a target needs more.
bool spans_decades(std::vector<double> values, Side side) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.size() < least_values || std::ranges::min(values) <= 0) {
    return false;
  }
  const auto [low, median, high] = percentiles(values);
  const bool is_crowded = median - low < 0.2 * (high - low);
  return high >= low * (!is_crowded ? 1000 : side == Side::inputs ? 30 : 100);
}

double suggest_signed_width(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value) || value == 0; });
  if (values.size() < least_values) {
    return 0;
  }
  std::ranges::for_each(values, [](double& value) { value = std::abs(value); });
  const auto [low, median, high] = percentiles(values);
  return high >= 1000 * low ? std::pow(10, std::floor(std::log10(low))) : 0;
}

}  // namespace mlptrain
