#pragma once

#include <span>
#include <vector>

#include "data/table.hpp"

namespace mlptrain {

enum class Scale { standard, minmax, none };

/// The network sees `(value - offset) / scale` of each column.
struct Scaling {
  std::vector<double> offsets;
  std::vector<double> scales;

  [[nodiscard]] size_t size() const { return offsets.size(); }
  [[nodiscard]] float to_network(size_t column, double value) const {
    return static_cast<float>((value - offsets[column]) / scales[column]);
  }
  [[nodiscard]] double to_user(size_t column, float value) const {
    return value * scales[column] + offsets[column];
  }
  bool operator==(const Scaling&) const = default;
};

/// Fits some columns of the table's first `rows`. A constant column gets a scale of 1.
Scaling fit_scaling(Scale method, const Table& table, size_t rows, Range columns);

/// Scales every row in place, from `first_column` on. Those columns lose their origins.
void apply_scaling(const Scaling& scaling, const Table& table, size_t first_column);

}  // namespace mlptrain
