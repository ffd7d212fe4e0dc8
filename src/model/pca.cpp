#include "model/encoder.hpp"

#include <cmath>
#include "linalg/linalg.hpp"

namespace mlptrain {

namespace {

// Writes the scaled inputs less their means, and returns those.
std::vector<double> centre_scaled(const Table& table, const Scaling& scaling, TableView out) {
  const std::vector<double> means = measure_inputs(table, out.width, out.rows, out.rows).means;
  std::vector<double> centre(out.width);
  for (size_t column = 0; column < out.width; ++column) {
    centre[column] = (means[column] - scaling.offsets[column]) / scaling.scales[column];
  }
  for (size_t row = 0; row < out.rows; ++row) {
    for (size_t column = 0; column < out.width; ++column) {
      const double value = table.view().row(row)[column] * table.storage().units[column] +
                           (table.storage().origins[column] - means[column]);
      out.row(row)[column] = static_cast<float>(value / scaling.scales[column]);
    }
  }
  return centre;
}

// Clips what the function above has written, and centres it anew.
void clip_and_centre(const Scaling& scaling, TableView values, std::vector<double>& centre) {
  for (size_t column = 0; column < values.width; ++column) {
    const double old_centre = std::exchange(centre[column], 0);
    const auto clipped = [&](size_t row) {
      return scaling.clipped(values.row(row)[column] + old_centre);
    };
    for (size_t row = 0; row < values.rows; ++row) {
      centre[column] += clipped(row) / static_cast<double>(values.rows);
    }
    for (size_t row = 0; row < values.rows; ++row) {
      values.row(row)[column] = static_cast<float>(clipped(row) - centre[column]);
    }
  }
}

}  // namespace

Projection fit_projection(const Table& table, size_t rows, const Scaling& scaling,
                          size_t components, bool whiten) {
  const size_t columns = scaling.size();
  const Buffer centred(rows * columns);
  Projection projection{{}, std::vector<double>(components * columns)};
  projection.centre = centre_scaled(table, scaling, {centred.data(), rows, columns});
  if (scaling.clip > 0) {
    clip_and_centre(scaling, {centred.data(), rows, columns}, projection.centre);
  }

  std::vector<float> singular_values(components);
  std::vector<float> directions(components * columns);
  linalg::svd<float>({centred.data(), rows, columns},
                     {.s = singular_values, .vt = {directions.data(), components, columns}});
  for (size_t i = 0; i < directions.size(); ++i) {
    const double singular_value = singular_values[i / columns];
    const bool is_noise = singular_value <= 1e-6 * singular_values[0];
    projection.matrix[i] =
        directions[i] * (whiten && !is_noise ? std::sqrt(rows) / singular_value : 1);
  }
  return projection;
}

}  // namespace mlptrain
