#include "model/encoder.hpp"

#include <cmath>
#include "linalg/linalg.hpp"

namespace mlptrain {

Projection fit_projection(const Table& table, size_t rows, const Scaling& scaling,
                          size_t components, bool whiten) {
  const size_t columns = scaling.size();
  const std::vector<double> means = measure_inputs(table, columns, rows, rows).means;
  Projection projection{std::vector<double>(columns), std::vector<double>(components * columns)};
  for (size_t column = 0; column < columns; ++column) {
    projection.centre[column] = (means[column] - scaling.offsets[column]) / scaling.scales[column];
  }
  const Buffer centred(rows * columns);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      const double value =
          table.view().row(row)[column] + (table.origins()[column] - means[column]);
      centred.data()[row * columns + column] = static_cast<float>(value / scaling.scales[column]);
    }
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
