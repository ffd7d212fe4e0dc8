#include "report/axis.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace mlptrain::reporting {
namespace {

// The least of 1, 2 or 5 times a power of ten that cuts `length` into no more than `parts`.
double round_step(double length, double parts) {
  const double power = std::pow(10, std::floor(std::log10(length / parts)));
  const double needed = length / parts / power;
  return power * (needed <= 1 ? 1 : needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

// A tick's label, with enough digits to differ from its neighbours, which are `step` away.
std::string tick_label(double value, double step) {
  if (value == 0) {
    return "0";
  }
  if (step >= 1e3 && step < 1e9) {
    return step < 1e6 && std::abs(value) < 1e6 ? fmt::format("{:.12g}k", value / 1e3)
                                               : fmt::format("{:.12g}M", value / 1e6);
  }
  return fmt::format("{:.{}g}", value, step < 1e9 ? 13 : 6);
}

}  // namespace

void Extent::include(double value) {
  least = std::min(least, value);
  most = std::max(most, value);
  least_positive = value > 0 ? std::min(least_positive, value) : least_positive;
}

Axis Axis::linear(Extent extent) {
  const double size = std::max(std::abs(extent.least), std::abs(extent.most));
  const double length = extent.most - extent.least;
  const double margin = length > 1e-12 * size ? length / 40 : size > 0 ? size / 10 : 1;
  Axis axis;
  axis.start_ = extent.least == 0 ? 0 : extent.least - margin;
  axis.end_ = extent.most + margin;

  const bool has_long_labels = size > 1e3 * length || size < 5e-4;
  const double step = round_step(axis.end_ - axis.start_, has_long_labels ? 5 : 7);
  const double first = std::ceil(axis.start_ / step);
  for (int i = 0; i < 8 && (first + i) * step <= axis.end_; ++i) {
    axis.ticks_.push_back({(first + i) * step, tick_label((first + i) * step, step)});
  }
  return axis;
}

Axis Axis::logarithmic(Extent extent) {
  Axis axis;
  axis.in_decades_ = true;
  axis.start_ = std::log10(extent.least_positive) - 0.1;
  axis.end_ = std::log10(extent.most) + 0.1;

  const double decades = axis.end_ - axis.start_;
  const int stride = static_cast<int>(std::ceil(decades / 7));
  for (int power = static_cast<int>(std::floor(axis.start_)); power <= axis.end_; power += stride) {
    for (const double factor : decades < 3 ? std::vector{1., 2., 5.} : std::vector{1.}) {
      const double value = factor * std::pow(10, power);
      if (std::log10(value) >= axis.start_ && std::log10(value) <= axis.end_) {
        axis.ticks_.push_back({value, fmt::format("{:g}", value)});
      }
    }
  }
  return axis;
}

double Axis::place(double value) const {
  const double position = !in_decades_ ? value : value > 0 ? std::log10(value) : start_;
  return (position - start_) / (end_ - start_);
}

}  // namespace mlptrain::reporting
