#pragma once

#include <cmath>

#include "data/schema.hpp"
#include "data/table.hpp"

namespace mlptrain {

/// An extra input of the network: a smooth step across one bin of a numeric column. With steps at
/// its quantiles, a network finds thresholds and sharp turns in a column as readily as a tree does.
struct Ramp {
  /// There are many ramps to a column, so each is kept lower than the column itself.
  static constexpr double height = 0.3;

  size_t column = 0;  ///< Among the encoded ones.
  double centre = 0;  ///< These two are in the column's units before scaling.
  double width = 1;   ///< Half of the bin's.

  [[nodiscard]] double value(double x) const {
    const double t = std::clamp((x - centre) / width, -1e100, 1e100);
    return height * t / std::sqrt(1 + t * t);
  }
  [[nodiscard]] double slope(double x) const {
    return height / width * std::pow(std::hypot(1.0, (x - centre) / width), -3);
  }
};

/// Up to `bins` for each numeric input, between the quantiles of the table's first `rows`, in the
/// order of the columns. Tied quantiles make fewer, and a column of two values gets none.
std::vector<Ramp> fit_ramps(const Table& table, size_t rows, const Variables& inputs, size_t bins);

}  // namespace mlptrain
