#pragma once

#include <cmath>
#include <numeric>
#include <optional>

#include "base/range.hpp"

namespace mlptrain {

/// A function of the distance along a line, at one distance.
struct LinePoint {
  double distance = 0;
  double value = 0;
  double slope = 0;
};

/// The minimum of the cubic through two points, kept between `near` and `far`.
inline double cubic_minimum(const LinePoint& a, const LinePoint& b, double near, double far) {
  const double gap = b.distance - a.distance;
  const double mean = a.slope + b.slope - 3 * (b.value - a.value) / gap;
  const double root = std::copysign(std::sqrt(mean * mean - a.slope * b.slope), gap);
  const double minimum =
      b.distance - gap * (b.slope + root - mean) / (b.slope - a.slope + 2 * root);
  return std::isfinite(minimum) ? std::clamp(minimum, std::min(near, far), std::max(near, far))
                                : std::midpoint(near, far);
}

/// Looks for a point that meets the strong Wolfe conditions, by bracketing and cubic interpolation
/// (Nocedal and Wright, section 3.5). `probe(distance)` evaluates the function, and its last call
/// is for the point that is returned. Where kinks leave no such point, the lowest one with a
/// sufficient decrease serves.
template <class Probe>
std::optional<LinePoint> search_line(const LinePoint& start, double distance, const Probe& probe) {
  constexpr double least_decrease = 1e-4;
  constexpr double most_slope = 0.9;
  constexpr size_t most_probes = 25;
  LinePoint low = start;          // the lowest so far with a sufficient decrease
  std::optional<LinePoint> high;  // the other end of a bracket around a minimum
  for (size_t count = 0; count < most_probes; ++count) {
    const LinePoint point = probe(distance);
    const LinePoint earlier = low;
    if (!(point.value <= start.value + least_decrease * distance * start.slope) ||
        point.value >= low.value) {
      high = point;
    } else if (std::abs(point.slope) <= -most_slope * start.slope) {
      return point;
    } else {
      high = point.slope * (point.distance - low.distance) >= 0 ? low : high;
      low = point;
    }
    distance = high ? cubic_minimum(low, *high, std::lerp(low.distance, high->distance, 0.1),
                                    std::lerp(low.distance, high->distance, 0.9))
                    : cubic_minimum(earlier, low, 2 * distance, 10 * distance);
  }
  return low.distance > 0 ? std::optional(probe(low.distance)) : std::nullopt;
}

}  // namespace mlptrain
