#include "formats/model_annex.hpp"

namespace mlptrain {
namespace {

using hdf5::Reader;
using hdf5::Writer;

constexpr size_t term_width = 2 + 2 * SizeTerm::most_knots;

void write_table(Writer& file, const char* path, const std::vector<double>& values, size_t width) {
  if (!values.empty()) {
    file.write<double>(path, values, {values.size() / width, width});
  }
}

// Calls `take(row)` for each row of a table that the file may lack.
void read_table(Reader& file, const char* path, size_t width, const auto& take) {
  const std::vector<double> values =
      file.has(path) ? file.read_doubles(path) : std::vector<double>();
  for (size_t at = 0; at + width <= values.size(); at += width) {
    take(&values[at]);
  }
}

size_t index_below(const Reader& file, double value, size_t end) {
  if (!(value >= 0 && value < static_cast<double>(end))) {
    file.fail("its annex does not fit its columns");
  }
  return static_cast<size_t>(value);
}

void write_columns(Writer& file, const Schema& schema) {
  std::vector<std::string> names;
  std::vector<double> values;
  for (const auto& [partial, column] : schema.derivatives) {
    names.push_back(column);
    values.insert(values.end(),
                  {static_cast<double>(partial.output), static_cast<double>(partial.input)});
  }
  if (!names.empty()) {
    file.write_texts("/derivatives/names", std::exchange(names, {}));
    write_table(file, "/derivatives/pairs", std::exchange(values, {}), 2);
  }
  for (size_t target = 0; target < schema.target_dims.size(); ++target) {
    for (const Dimension& dim : schema.target_dims[target]) {
      names.push_back(dim.name);
      values.insert(values.end(), {static_cast<double>(target), static_cast<double>(dim.size)});
    }
  }
  if (!names.empty()) {
    file.write_texts("/dimensions/names", names);
    write_table(file, "/dimensions/sizes", values, 2);
  }
  if (!schema.missing_values.empty()) {
    file.write_texts("/missing_values", schema.missing_values);
  }
}

void read_columns(Reader& file, Schema& schema) {
  std::vector<std::string> names;
  size_t count = 0;
  const auto read_names = [&](const char* path) {
    names = file.has(path) ? file.read_texts(path) : std::vector<std::string>();
    count = 0;
  };
  const auto next_name = [&] {
    return names[index_below(file, static_cast<double>(count++), names.size())];
  };
  read_names("/derivatives/names");
  read_table(file, "/derivatives/pairs", 2, [&](const double* row) {
    const Partial partial{index_below(file, row[0], total_width(schema.targets)),
                          index_below(file, row[1], total_width(schema.inputs))};
    schema.derivatives.push_back({partial, next_name()});
  });
  read_names("/dimensions/names");
  read_table(file, "/dimensions/sizes", 2, [&](const double* row) {
    schema.target_dims.resize(schema.targets.size());
    const size_t size = index_below(file, row[1], most_columns + 1);
    schema.target_dims[index_below(file, row[0], schema.targets.size())].push_back(
        {next_name(), size});
  });
  read_names("/missing_values");
  schema.missing_values = names;
}

void write_calibration(Writer& file, const Calibration& calibration) {
  std::vector<double> levels;
  std::vector<double> quantiles;
  std::vector<double> terms;
  for (const OutputCalibration& output : calibration.outputs) {
    for (const SizeTerm& term : output.terms) {
      terms.insert(terms.end(),
                   {static_cast<double>(levels.size()), static_cast<double>(term.feature)});
      terms.insert(terms.end(), term.knots.begin(), term.knots.end());
      terms.insert(terms.end(), term.values.begin(), term.values.end());
    }
    levels.push_back(output.level);
    quantiles.insert(quantiles.end(), output.quantiles.begin(), output.quantiles.end());
  }
  file.attribute("interval_rows", static_cast<std::int64_t>(calibration.rows));
  file.write<double>("/intervals/level", levels);
  write_table(file, "/intervals/quantiles", quantiles, quantiles.size() / levels.size());
  write_table(file, "/intervals/terms", terms, term_width);
}

Calibration read_calibration(Reader& file, const Schema& schema) {
  Calibration calibration{static_cast<size_t>(file.attribute<std::int64_t>("interval_rows"))};
  const std::vector<double> levels = file.read_doubles("/intervals/level");
  const std::vector<double> quantiles = file.read_doubles("/intervals/quantiles");
  const size_t outputs = total_width(schema.targets);
  const size_t each = quantiles.size() / outputs;
  if (levels.size() != outputs || each == 0 || calibration.rows < each ||
      calibration.rows > UINT32_MAX) {
    file.fail("its intervals do not fit its targets");
  }
  for (size_t o = 0; o < outputs; ++o) {
    calibration.outputs.push_back(
        {levels[o], {}, {&quantiles[o * each], &quantiles[o * each] + each}});
  }
  read_table(file, "/intervals/terms", term_width, [&](const double* row) {
    SizeTerm term{index_below(file, row[1], 1 + total_width(schema.inputs))};
    std::copy_n(row + 2, SizeTerm::most_knots, term.knots.begin());
    std::copy_n(row + 2 + SizeTerm::most_knots, SizeTerm::most_knots, term.values.begin());
    calibration.outputs[index_below(file, row[0], outputs)].terms.push_back(term);
  });
  return calibration;
}

}  // namespace

void write_annex(Writer& file, const Schema& schema, const Calibration& calibration) {
  if (calibration.rows == 0 && schema.derivatives.empty() && schema.target_dims.empty() &&
      schema.missing_values.empty()) {
    return;
  }
  write_columns(file, schema);
  if (calibration.rows > 0) {
    write_calibration(file, calibration);
  }
  file.attribute<std::int64_t>("annex_checksum", file.checksum());
}

bool read_annex(Reader& file, Blend& blend) {
  if (blend.models.empty() || !file.has_attribute("annex_checksum")) {
    return true;
  }
  Schema schema = blend.first().schema;
  read_columns(file, schema);
  if (file.has_attribute("interval_rows")) {
    blend.calibration = read_calibration(file, schema);
  }
  for (Model& model : blend.models) {
    model.schema = schema;
  }
  const std::int64_t checksum = file.checksum();
  return file.attribute<std::int64_t>("annex_checksum") == checksum;
}

}  // namespace mlptrain
