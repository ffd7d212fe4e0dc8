#include "dataset/apply.hpp"

#include <cmath>

#include <fmt/format.h>
#include "base/text.hpp"
#include "config/config.hpp"
#include "formats/open.hpp"
#include "formats/table_writer.hpp"
#include "parallel/topology.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

// Waking a thread for each block costs tens of microseconds, which a small network cannot repay.
size_t threads_for(const Blend& blend) {
  constexpr size_t parameters_per_thread = 4000;
  constexpr size_t most_threads = 16;  // One thread reads the file, and soon cannot feed more.
  const size_t parameters = blend.models.size() > 1 ? blend.parameter_count()
                                                    : blend.first().network.spec.parameter_count();
  const size_t useful = parameters / parameters_per_thread;
  return std::clamp<size_t>(useful, 1, std::min(most_threads, share_host({}, {}).cores));
}

// Calls `take(result)` for each block of the file.
template <class Take>
Applied stream(const Blend& blend, DataRequest data, bool with_targets, const Take& take) {
  const Model& model = blend.first();
  std::vector<std::string>& dims = data.options.sample_dims;
  dims = dims.empty() ? model.schema.sample_dims : dims;
  data.options.keeps_blank_rows = model.missing != Missing::error;
  const std::vector<Part> parts = parts_of(
      {data.file}, data.targets_file.empty() ? Paths{} : Paths{data.targets_file}, data.options);
  Vocabulary vocabulary = vocabulary_of(model.schema);
  RowReader reader(parts, Sources(parts.front()), model.schema, {with_targets, model.missing},
                   &vocabulary);
  BlendPredictor predictor(blend, threads_for(blend));
  Applied applied{.matched_by_position = reader.matched_by_position()};
  for (Block block = reader.next(); block.rows > 0; block = reader.next()) {
    take(predictor(block));
    applied.rows += block.rows;
  }
  if (applied.rows == 0) {
    throw InputError(reader.file(), "every row lacks a value",
                     "Fill them in, or add --set data.missing=mean.");
  }
  append_warnings(reader.issues(), reader.file(), model.missing, applied.warnings);
  if (const size_t strays = predictor.encoder().out_of_range_rows(); strays > 0) {
    const auto [column, value] = predictor.encoder().first_out_of_range();
    applied.warnings.push_back(fmt::format(
        "{}: {} with an input outside the training range, where a prediction may be poor. In the "
        "first, {} is {:g}, and training had {:g} to {:g}.",
        reader.file(), count_of(strays, "row"), quote(encoded_names(model.schema.inputs)[column]),
        value, model.input_statistics.least[column], model.input_statistics.most[column]));
  }
  return applied;
}

OutputTable table_for(const Blend& blend, bool with_probabilities) {
  const Model& model = blend.first();
  OutputTable table{.labels = model.schema.classes};
  const std::vector<std::string> names = column_names(model.schema.targets);
  for (size_t i = 0; i < names.size(); ++i) {
    // On a large offset, nine digits would round away what the network predicted.
    const Scaling& scaling = model.target_scaling;
    table.columns.push_back(
        {names[i], std::abs(scaling.offsets[i]) > 10 * scaling.scales[i] ? 17 : 9});
  }
  for (size_t i = 0; blend.network_count() > 1 && i < names.size(); ++i) {
    table.columns.push_back({names[i] + "_std"});
  }
  for (size_t i = 0; with_probabilities && i < table.labels.size(); ++i) {
    table.columns.push_back({"probability_" + table.labels[i]});
  }
  return table;
}

// `spreads` is null unless the model is an ensemble.
void write_prediction(const Model& model, std::span<const float> outputs, const float* spreads,
                      std::span<double> row) {
  if (std::isnan(outputs[0])) {
    std::fill(row.begin(), row.end(), NAN);
    return;
  }
  if (!model.is_classifier()) {
    to_user_units(model, outputs, row.data());
    for (size_t i = 0; spreads != nullptr && i < outputs.size(); ++i) {
      row[outputs.size() + i] = spreads[i] * model.target_scaling.scales[i];
    }
    return;
  }
  const size_t choice = std::max_element(outputs.begin(), outputs.end()) - outputs.begin();
  row[0] = static_cast<double>(choice);
  if (spreads != nullptr) {
    row[1] = spreads[choice];
  }
  if (row.size() > outputs.size()) {
    to_user_units(model, outputs, &row[row.size() - outputs.size()]);
  }
}

}  // namespace

Applied evaluate(const Blend& blend, const DataRequest& data) {
  const Model& model = blend.first();
  MetricSums tally(model.network.spec, model.objective());
  Applied applied = stream(blend, data, true, [&](Predictor::Result result) {
    tally.add(result.scaled_rows, result.outputs);
  });
  applied.score = tally.score(model.target_scaling);
  return applied;
}

Applied predict(const Blend& blend, const DataRequest& data, const fs::path& output,
                bool with_probabilities) {
  const Model& model = blend.first();
  const OutputTable table = table_for(blend, with_probabilities);
  const std::unique_ptr<TableWriter> writer = create_table(output, table);
  const size_t outputs = model.network.spec.outputs();
  const size_t width = table.columns.size();
  std::vector<double> values;
  Applied applied = stream(blend, data, false, [&](Predictor::Result result) {
    values.resize(result.scaled_rows.size() * width);
    const Block block{values.data(), result.scaled_rows.size(), width};
    for (size_t row = 0; row < block.rows; ++row) {
      write_prediction(model, {result.outputs + row * outputs, outputs},
                       result.spreads != nullptr ? result.spreads + row * outputs : nullptr,
                       {block.row(row), width});
    }
    writer->write(block);
  });
  writer->commit();
  return applied;
}

}  // namespace mlptrain
