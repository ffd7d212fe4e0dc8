#include "model/scaling.hpp"

#include <cmath>

namespace mlptrain {
namespace {

// Calls `visit(column, value)` row by row, in a form that the compiler can vectorise.
template <class Visit>
void for_each_value(TableView table, Range columns, const Visit& visit) {
  for (size_t row = 0; row < table.rows; ++row) {
    float* values = table.row(row) + columns.begin;
    for (size_t column = 0; column < columns.size(); ++column) {
      visit(column, values[column]);
    }
  }
}

Scaling fit_range(TableView table, Range columns) {
  std::vector<float> least(table.row(0) + columns.begin, table.row(0) + columns.end);
  std::vector<float> most = least;
  for_each_value(table, columns, [&](size_t column, float value) {
    least[column] = std::min(least[column], value);
    most[column] = std::max(most[column], value);
  });
  Scaling scaling{{least.begin(), least.end()}, {most.begin(), most.end()}};
  for (size_t column = 0; column < columns.size(); ++column) {
    scaling.scales[column] -= least[column];
  }
  return scaling;
}

// Two passes, the first about the first row, so that a constant column's spread is exactly zero.
Scaling fit_moments(TableView table, Range columns) {
  const auto rows = static_cast<double>(table.rows);
  std::vector<double> means(table.row(0) + columns.begin, table.row(0) + columns.end);
  std::vector<double> sums(columns.size());
  for_each_value(table, columns,
                 [&](size_t column, float value) { sums[column] += value - means[column]; });
  for (size_t column = 0; column < columns.size(); ++column) {
    means[column] += sums[column] / rows;
  }

  std::vector<double> spreads(columns.size());
  for_each_value(table, columns, [&](size_t column, float value) {
    spreads[column] += (value - means[column]) * (value - means[column]);
  });
  for (double& spread : spreads) {
    spread = std::sqrt(spread / rows);
  }
  return {means, spreads};
}

}  // namespace

Scaling fit_scaling(Scale method, const Table& table, size_t rows, Range columns) {
  if (method == Scale::none) {
    return {std::vector(columns.size(), 0.0), std::vector(columns.size(), 1.0)};
  }
  const TableView view = table.view().slice({0, rows});
  Scaling scaling = method == Scale::minmax ? fit_range(view, columns) : fit_moments(view, columns);
  for (size_t column = 0; column < columns.size(); ++column) {
    scaling.offsets[column] += table.origins()[columns.begin + column];
    scaling.scales[column] = scaling.scales[column] > 0 ? scaling.scales[column] : 1;
  }
  return scaling;
}

void apply_scaling(const Scaling& scaling, const Table& table, size_t first_column) {
  std::vector<double> shifts = scaling.offsets;
  std::vector<double> factors = scaling.scales;
  for (size_t column = 0; column < scaling.size(); ++column) {
    shifts[column] -= table.origins()[first_column + column];
    factors[column] = 1 / factors[column];
  }
  for_each_value(table.view(), {first_column, first_column + scaling.size()},
                 [&](size_t column, float& value) {
                   value = static_cast<float>((value - shifts[column]) * factors[column]);
                 });
}

}  // namespace mlptrain
