#include "run/apply.hpp"

#include <cmath>

#include "config/config.hpp"
#include "formats/open.hpp"
#include "formats/table_writer.hpp"
#include "model/predictor.hpp"
#include "parallel/topology.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

// Waking a thread for each block costs tens of microseconds, which a small network cannot repay.
size_t threads_for(const Model& model) {
  constexpr size_t parameters_per_thread = 4000;
  constexpr size_t most_threads = 16;  // One thread reads the file, and soon cannot feed more.
  const size_t useful = model.network.shape.parameter_count() / parameters_per_thread;
  return std::clamp<size_t>(useful, 1, std::min(most_threads, share_host({}, {}).cores));
}

// Calls `take(result)` for each block of the file.
template <class Take>
Applied stream(const Model& model, const std::vector<Part>& parts, bool with_targets,
               const Take& take) {
  Classes classes(model.schema.classes);
  RowReader reader(parts, Sources(parts.front()), model.schema, with_targets,
                   model.is_classifier() ? &classes : nullptr);
  Predictor predictor(model, threads_for(model));
  Applied applied{.matched_by_position = reader.matched_by_position()};
  for (Block block = reader.next(); block.rows > 0; block = reader.next()) {
    take(predictor(block));
    applied.rows += block.rows;
  }
  return applied;
}

OutputTable table_for(const Model& model, bool with_probabilities) {
  OutputTable table{.labels = model.schema.classes};
  const std::vector<std::string> names = column_names(model.schema.targets);
  for (size_t i = 0; i < names.size(); ++i) {
    // On a large offset, nine digits would round away what the network predicted.
    const Scaling& scaling = model.target_scaling;
    table.columns.push_back(
        {names[i], std::abs(scaling.offsets[i]) > 10 * scaling.scales[i] ? 17 : 9});
  }
  for (size_t i = 0; !model.other_members.empty() && i < names.size(); ++i) {
    table.columns.push_back({names[i] + "_std"});
  }
  for (size_t i = 0; with_probabilities && i < table.labels.size(); ++i) {
    table.columns.push_back({"probability_" + table.labels[i]});
  }
  return table;
}

// `spreads` is null unless the model is an ensemble.
void to_user(const Model& model, std::span<const float> outputs, const float* spreads,
             std::span<double> row) {
  if (!model.is_classifier()) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      row[i] = model.target_scaling.to_user(i, outputs[i]);
      if (spreads != nullptr) {
        row[outputs.size() + i] = spreads[i] * model.target_scaling.scales[i];
      }
    }
    return;
  }
  const size_t choice = std::max_element(outputs.begin(), outputs.end()) - outputs.begin();
  row[0] = static_cast<double>(choice);
  if (spreads != nullptr) {
    row[1] = spreads[choice];
  }
  if (row.size() > outputs.size()) {
    softmax(outputs, &row[row.size() - outputs.size()]);
  }
}

}  // namespace

Applied evaluate(const Model& model, const fs::path& file, const fs::path& targets_file) {
  Tally tally(model.network.shape, model.loss);
  const Paths targets = targets_file.empty() ? Paths{} : Paths{targets_file};
  Applied applied = stream(model, parts_of({file}, targets), true, [&](Predictor::Result result) {
    tally.add(result.scaled_rows, result.outputs);
  });
  applied.score = tally.score(model.target_scaling);
  return applied;
}

Applied predict(const Model& model, const fs::path& file, const fs::path& output,
                bool with_probabilities) {
  const OutputTable table = table_for(model, with_probabilities);
  const std::unique_ptr<TableWriter> writer = create_table(output, table);
  const size_t outputs = model.network.shape.outputs();
  const size_t width = table.columns.size();
  std::vector<double> values;
  Applied applied = stream(model, parts_of({file}, {}), false, [&](Predictor::Result result) {
    values.resize(result.scaled_rows.size() * width);
    const Block block{values.data(), result.scaled_rows.size(), width};
    for (size_t row = 0; row < block.rows; ++row) {
      to_user(model, {result.outputs + row * outputs, outputs},
              result.spreads != nullptr ? result.spreads + row * outputs : nullptr,
              {block.row(row), width});
    }
    writer->write(block);
  });
  writer->commit();
  return applied;
}

}  // namespace mlptrain
