// The rows that a finished model is judged by, in the user's units.

#include "dataset/dataset.hpp"

namespace mlptrain {

// Only a regression's held-out rows need to be many: they give its errors and its intervals.
size_t sample_capacity(const Config& config, size_t width, bool is_validation) {
  constexpr size_t most_values = 2'000'000;
  const size_t most_rows =
      is_validation && config.train.loss != Loss::cross_entropy ? 50'000 : 2000;
  const size_t least_rows = std::clamp<size_t>(4 * most_values / width, 8, 100);
  const size_t rows = std::clamp<size_t>(most_values / width, least_rows, most_rows);
  return divide_up(rows, std::max<size_t>(1, config.validation.folds));
}

void add_to_sample(RowSample& sample, const Schema& schema, const Storage& storage,
                   const float* row, size_t number) {
  std::vector<double> values(storage.size());
  for (size_t column = 0; column < values.size(); ++column) {
    values[column] = storage.restore(column, row[column]);
  }
  const Transforms inputs = transforms_of(schema.inputs);
  const Transforms targets = transforms_of(schema.targets);
  double* const target_values = &values[total_width(schema.inputs)];
  inputs.invert(values.data());
  targets.invert(target_values);
  size_t at = values.size() - schema.derivatives.size();
  for (const Derivative& derivative : schema.derivatives) {
    const auto [output, input] = derivative.partial;
    values[at++] *=
        targets[output].stretch(target_values[output]) / inputs[input].stretch(values[input]);
  }
  sample.add(values.data(), number);
}

}  // namespace mlptrain
