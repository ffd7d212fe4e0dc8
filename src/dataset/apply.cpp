#include "dataset/apply.hpp"

#include <cmath>

#include <fmt/format.h>
#include "base/text.hpp"
#include "config/config.hpp"
#include "data/row_sample.hpp"
#include "formats/open.hpp"
#include "model/assessment.hpp"
#include "model/sensitivity.hpp"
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
  const size_t useful =
      std::min(parameters / parameters_per_thread, blend.rows_at_once() / line_floats);
  return std::clamp<size_t>(useful, 1, std::min(most_threads, share_host({}, {}).cores));
}

// Calls `take(block, result, reader)` for each block of the file.
template <class Take>
Applied stream(const Blend& blend, BlendPredictor& predictor, DataRequest data, bool with_targets,
               const Take& take) {
  const Model& model = blend.first();
  std::vector<std::string>& dims = data.options.sample_dims;
  dims = dims.empty() ? model.schema.sample_dims : dims;
  std::vector<std::string>& codes = data.options.missing_values;
  codes = codes.empty() ? model.schema.missing_values : codes;
  data.options.keeps_blank_rows = model.missing != Missing::error;
  const std::vector<Part> parts = parts_of(
      data.files, data.targets_file.empty() ? Paths{} : Paths{data.targets_file}, data.options);
  Vocabulary vocabulary = vocabulary_of(model.schema);
  RowReader reader(parts, Sources(parts.front()), model.schema,
                   {.with_targets = with_targets,
                    .missing = model.missing,
                    .trains = false,
                    .keeps_user_units = true},
                   &vocabulary);
  Applied applied{.matched_by_position = reader.matched_by_position()};
  const size_t most = blend.rows_at_once();
  for (Block block = reader.next(most); block.rows > 0; block = reader.next(most)) {
    take(block, predictor(block), reader);
    applied.rows += block.rows;
  }
  if (applied.rows == 0) {
    throw InputError(reader.file(), "every row lacks a value",
                     "Fill them in, or add --set data.missing=mean.");
  }
  append_warnings(reader.issues(), reader.file(), model.missing, applied.warnings);
  applied.notes = reader.issues().notes;
  if (const size_t strays = predictor.encoder().out_of_range_rows(); strays > 0) {
    const auto [column, value] = predictor.encoder().first_out_of_range();
    const Transform transform = encoded_transforms(model.schema.inputs)[column];
    applied.warnings.push_back(fmt::format(
        "{}: {} with an input outside the training range, where a prediction may be poor. In the "
        "first, {} is {:g}, and training had {:g} to {:g}.",
        reader.file(), count_of(strays, "row"), quote(encoded_names(model.schema.inputs)[column]),
        transform.inverse(value), transform.inverse(model.input_statistics.least[column]),
        transform.inverse(model.input_statistics.most[column])));
  }
  return applied;
}

// Each row is predicted once for each input.
size_t rows_for_importance(const Blend& blend) {
  constexpr size_t multiplications = 100'000'000'000;
  const size_t inputs = total_width(blend.first().schema.inputs);
  const size_t by_memory = 2'000'000 / (inputs + blend.first().network.spec.outputs());
  return std::clamp<size_t>(
      std::min(by_memory, multiplications / (inputs * blend.parameter_count())), 50, 5000);
}

}  // namespace

Applied evaluate(const Blend& blend, const DataRequest& data, bool with_importance) {
  const Model& model = blend.first();
  BlendPredictor predictor(blend, threads_for(blend));
  MetricSums sums(model.network.spec, model.objective(), model.target_units());
  Assessment assessment(model);
  RowSample sample(total_width(model.schema.inputs),
                   with_importance ? rows_for_importance(blend) : 0);
  std::vector<size_t> numbers;
  size_t rows = 0;
  const auto take = [&](Block block, const BlendPredictor::Result& result,
                        const RowReader& reader) {
    numbers.resize(block.rows);
    for (size_t row = 0; row < block.rows; ++row) {
      numbers[row] = row_number(rows++, reader.issues().dropped_rows);
      sample.add(block.row(row), numbers[row]);
    }
    sums.add(result.scaled_rows, result.outputs);
    assessment.add(blend, block, result, numbers);
  };
  Applied applied = stream(blend, predictor, data, true, take);
  applied.score = sums.score();
  assessment.complete(applied.score);
  if (with_importance) {
    applied.importance = measure_importance(predictor, model, sample.block());
  }
  return applied;
}

Applied predict(const Blend& blend, const DataRequest& data, const fs::path& output,
                const PredictionExtras& extras) {
  BlendPredictor predictor(blend, threads_for(blend));
  PredictionTable table(blend, extras);
  std::unique_ptr<TableWriter> writer;
  const auto take = [&](Block block, const BlendPredictor::Result& result,
                        const RowReader& reader) {
    if (!writer) {
      OutputTable layout = table.layout();
      if (data.files.size() == 1 || data.options.combine == Combine::columns) {
        layout.row_dims = reader.row_dims();
        layout.coordinate_files = layout.row_dims.empty() ? Paths() : data.files;
      }
      writer = create_table(output, std::move(layout));
    }
    table.write(predictor, block, result, *writer);
  };
  Applied applied = stream(blend, predictor, data, false, take);
  writer->commit();
  return applied;
}

}  // namespace mlptrain
