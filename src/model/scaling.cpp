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

// Quartiles are interpolated, as NumPy's are. Where the middle half of a column is one value, half
// its range stands in.
Scaling fit_quartiles(TableView table, Range columns) {
  Scaling scaling = fit_range(table, columns);
  std::vector<float> values(table.rows);
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(values.size() - 1);
    const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
    std::ranges::nth_element(values, below);
    const float above =
        below + 1 < values.end() ? *std::min_element(below + 1, values.end()) : *below;
    return std::lerp(static_cast<double>(*below), static_cast<double>(above),
                     place - std::floor(place));
  };
  for (size_t column = 0; column < columns.size(); ++column) {
    for (size_t row = 0; row < table.rows; ++row) {
      values[row] = table.row(row)[columns.begin + column];
    }
    const double spread = quantile(0.75) - quantile(0.25);
    scaling.offsets[column] = quantile(0.5);
    scaling.scales[column] = spread > 0 ? spread : scaling.scales[column] / 2;
  }
  return scaling;
}

// From a range that becomes 0 to 1, to one that becomes -1 to 1.
Scaling centred_on_range(Scaling scaling) {
  for (size_t column = 0; column < scaling.size(); ++column) {
    scaling.scales[column] /= 2;
    scaling.offsets[column] += scaling.scales[column];
  }
  return scaling;
}

Scaling identity_scaling(Range columns) {
  return {std::vector(columns.size(), 0.0), std::vector(columns.size(), 1.0)};
}

// From a scaling of stored values to one of the values themselves.
Scaling restored(Scaling scaling, const Storage& storage, Range columns, Side side) {
  for (size_t column = 0; column < columns.size(); ++column) {
    scaling.offsets[column] = storage.restore(columns.begin + column, scaling.offsets[column]);
    scaling.scales[column] *= storage.units[columns.begin + column];
    // A spread this small is rounding in whatever computed a constant.
    if (scaling.scales[column] <= 1e-13 * std::abs(scaling.offsets[column])) {
      scaling.scales[column] = 0;
    }
    scaling.scales[column] =
        side == Side::inputs ? scaling.divisor(column) : scaling.scales[column];
  }
  return scaling;
}

}  // namespace

void ColumnSums::add(size_t part, TableView rows, bool first) {
  double* const sum = &sums_[part * 4 * width_];
  double* const squares = sum + width_;
  double* const least = squares + width_;
  double* const most = least + width_;
  if (first) {
    std::copy_n(rows.values, width_, least);
    std::copy_n(rows.values, width_, most);
  }
  for_each_value(rows, {0, width_}, [&](size_t column, double value) {
    sum[column] += value;
    squares[column] += value * value;
  });
  for_each_value(rows, {0, width_}, [&](size_t column, double value) {
    least[column] = std::min(least[column], value);
    most[column] = std::max(most[column], value);
  });
}

Scaling ColumnSums::fit(Scale method, size_t rows, const Storage& storage, Range columns,
                        Side side) const {
  if (method == Scale::none) {
    return identity_scaling(columns);
  }
  Scaling scaling;
  for (size_t column = columns.begin; column < columns.end; ++column) {
    double mean = 0;
    double mean_square = 0;
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t at = column; at < sums_.size(); at += 4 * width_) {
      mean += sums_[at] / static_cast<double>(rows);
      mean_square += sums_[at + width_] / static_cast<double>(rows);
      least = std::min(least, sums_[at + 2 * width_]);
      most = std::max(most, sums_[at + 3 * width_]);
    }
    const bool by_range = method == Scale::minmax || method == Scale::symmetric || least == most;
    scaling.offsets.push_back(by_range ? least : mean);
    scaling.scales.push_back(by_range ? most - least
                                      : std::sqrt(std::max(0.0, mean_square - mean * mean)));
  }
  return restored(method == Scale::symmetric ? centred_on_range(scaling) : scaling, storage,
                  columns, side);
}

InputStatistics ColumnSums::statistics(size_t rows, const Storage& storage, size_t columns) const {
  InputStatistics statistics{fit(Scale::standard, rows, storage, {0, columns}).offsets,
                             std::vector(columns, HUGE_VAL), std::vector(columns, -HUGE_VAL)};
  for (size_t column = 0; column < columns; ++column) {
    for (size_t at = column; at < sums_.size(); at += 4 * width_) {
      statistics.least[column] =
          std::min(statistics.least[column], storage.restore(column, sums_[at + 2 * width_]));
      statistics.most[column] =
          std::max(statistics.most[column], storage.restore(column, sums_[at + 3 * width_]));
    }
  }
  return statistics;
}

InputStatistics measure_inputs(const Table& table, size_t columns, size_t training_rows,
                               size_t rows) {
  std::vector<float> least(columns, INFINITY);
  std::vector<float> most(columns, -INFINITY);
  std::vector<double> sums(columns);
  std::vector<double> counts(columns);
  for (size_t row = 0; row < rows; ++row) {
    const float* values = table.view().row(row);
    for (size_t column = 0; column < columns; ++column) {  // NaN loses every comparison.
      least[column] = std::min(least[column], values[column]);
      most[column] = std::max(most[column], values[column]);
    }
    for (size_t column = 0; row < training_rows && column < columns; ++column) {
      const bool is_present = !std::isnan(values[column]);
      sums[column] += is_present ? values[column] : 0.0F;
      counts[column] += is_present ? 1.0F : 0.0F;
    }
  }
  InputStatistics statistics;
  for (size_t column = 0; column < columns; ++column) {
    statistics.means.push_back(table.storage().restore(column, sums[column] / counts[column]));
    statistics.least.push_back(table.storage().restore(column, least[column]));
    statistics.most.push_back(table.storage().restore(column, most[column]));
  }
  return statistics;
}

RowScaler::RowScaler(const Scaling& inputs, const Scaling& targets, const Storage& storage,
                     std::span<const Partial> partials)
    : shifts_(storage.size()), factors_(storage.size(), 1) {
  size_t at = 0;
  for (const Scaling* scaling : {&inputs, &targets}) {
    for (size_t column = 0; column < scaling->size(); ++column, ++at) {
      shifts_[at] = storage.store(at, scaling->offsets[column]);
      factors_[at] = static_cast<float>(storage.units[at] / scaling->divisor(column));
    }
  }
  at = storage.size() - partials.size();
  for (const auto [output, input] : partials) {
    factors_[at] =
        static_cast<float>(storage.units[at] * inputs.scales[input] / targets.divisor(output));
    ++at;
  }
}

void RowScaler::operator()(TableView rows) const {
  for_each_value(rows, {0, shifts_.size()}, [&](size_t column, float& value) {
    value = (value - shifts_[column]) * factors_[column];
  });
}

Scaling fit_scaling(Scale method, const Table& table, size_t rows, Range columns, Side side) {
  if (method == Scale::none) {
    return identity_scaling(columns);
  }
  const TableView view = table.view().slice({0, rows});
  return restored(method == Scale::minmax      ? fit_range(view, columns)
                  : method == Scale::symmetric ? centred_on_range(fit_range(view, columns))
                  : method == Scale::robust    ? fit_quartiles(view, columns)
                                               : fit_moments(view, columns),
                  table.storage(), columns, side);
}

void scale_partials(const Scaling& inputs, const Scaling& targets, const Table& table,
                    std::span<const Partial> partials) {
  const TableView view = table.view();
  const Storage& storage = table.storage();
  for (size_t row = 0; !partials.empty() && row < view.rows; ++row) {
    float* const values = view.row(row);
    size_t at = view.width - partials.size();
    for (const auto [output, input] : partials) {
      const double by_input = inputs.slope(input, storage.restore(input, values[input]));
      values[at] =
          static_cast<float>(storage.restore(at, values[at]) / targets.divisor(output) / by_input);
      ++at;
    }
  }
}

void apply_scaling(const Scaling& scaling, const Table& table, size_t first_column) {
  std::vector<double> shifts = scaling.offsets;
  std::vector<double> factors = scaling.scales;
  for (size_t column = 0; column < scaling.size(); ++column) {
    const double unit = table.storage().units[first_column + column];
    shifts[column] = (shifts[column] - table.storage().origins[first_column + column]) / unit;
    factors[column] = unit / scaling.divisor(column);
  }
  for_each_value(table.view(), {first_column, first_column + scaling.size()},
                 [&](size_t column, float& value) {
                   value = static_cast<float>((value - shifts[column]) * factors[column]);
                 });
  if (scaling.clip > 0) {
    for_each_value(
        table.view(), {first_column, first_column + scaling.size()},
        [&](size_t, float& value) { value = static_cast<float>(scaling.clipped(value)); });
  }
}

}  // namespace mlptrain
