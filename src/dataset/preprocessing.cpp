#include "dataset/dataset.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "formats/files.hpp"
#include "model/encoder.hpp"

namespace mlptrain {
namespace {

// The columns of a category stay 0 or 1: a rare one would otherwise be scaled far up.
Scaling fit_inputs(Scale method, const Dataset& dataset) {
  Scaling scaling = fit_scaling(method, dataset.table, dataset.training_rows,
                                {0, encoded_width(dataset.schema.inputs)});
  size_t column = 0;
  for (const Variable& input : dataset.schema.inputs) {
    std::fill_n(&scaling.offsets[column], input.categories.size(), 0.0);
    std::fill_n(&scaling.scales[column], input.categories.size(), 1.0);
    column += input.encoded_width();
  }
  scaling.clip = method == Scale::robust ? 3 : 0;
  return scaling;
}

// Rows that have the ramps after their inputs. Only the ramps are filled in.
Buffer rows_with_ramps(const Model& model, const Table& table) {
  const TableView rows = table.view();
  const size_t width = rows.width + model.ramps.size();
  Buffer values(rows.rows * width);
  for (size_t row = 0; row < rows.rows; ++row) {
    float* to = values.data() + row * width + model.input_scaling.size();
    for (const Ramp& ramp : model.ramps) {
      *to++ = static_cast<float>(
          ramp.value(table.storage().restore(ramp.column, rows.row(row)[ramp.column])));
    }
  }
  return values;
}

// A target that was constant for the parent may vary now.
Scaling inherited_targets(Scaling scaling, const Dataset& dataset) {
  const size_t first = encoded_width(dataset.schema.inputs);
  for (size_t i = 0; i < scaling.size(); ++i) {
    if (scaling.scales[i] == 0 && dataset.catalog) {
      scaling.scales[i] = 1;
    } else if (scaling.scales[i] == 0) {
      const Scaling own = fit_scaling(Scale::standard, dataset.table, dataset.training_rows,
                                      {first + i, first + i + 1}, Side::targets);
      scaling.offsets[i] = own.offsets[0];
      scaling.scales[i] = own.scales[0];
    }
  }
  return scaling;
}

// A fine-tuned model has seen its parent's range too.
InputStatistics widened(InputStatistics facts, const InputStatistics& own) {
  for (size_t i = 0; i < std::min(facts.least.size(), own.least.size()); ++i) {
    facts.least[i] = std::min(facts.least[i], own.least[i]);
    facts.most[i] = std::max(facts.most[i], own.most[i]);
  }
  return facts.means.empty() ? own : facts;
}

}  // namespace

void choose_treatment(Dataset& dataset, const Config& config, const TextInputs& text_inputs) {
  const ColumnChoice& choice = config.data.columns;
  const std::optional<Model>& parent = dataset.parent;
  Schema& schema = dataset.schema;
  choose_transforms(schema, choice, text_inputs);
  const char* key = choice.log.empty() ? "data.signed_log" : "data.log";
  if (parent &&
      (schema.inputs != parent->schema.inputs || schema.targets != parent->schema.targets)) {
    throw SettingError(
        key, fmt::format("{} was trained without these logarithms", shown(config.model.init_from)),
        "Remove this key, or start from new weights.");
  }
  const bool classifies = config.train.loss == Loss::cross_entropy;
  if (classifies && !transforms_of(schema.targets).empty()) {
    throw SettingError(key, fmt::format("{} holds classes", quote(schema.targets[0].name)),
                       "Leave it out.");
  }
  schema.derivatives = choose_derivatives(schema, choice, text_inputs);
  // With bins or components, an input is no longer one of the network's.
  const std::string obstacle = classifies             ? R"(train.loss = "cross_entropy")"
                               : config.data.bins > 0 ? "data.bins"
                               : config.data.pca > 0  ? "data.pca"
                               : parent && !(parent->ramps.empty() && parent->projection.empty())
                                   ? "the bins or components of model.init_from"
                                   : "";
  if (!schema.derivatives.empty() && !obstacle.empty()) {
    throw SettingError("data.derivatives", "slopes cannot be fitted with " + obstacle,
                       "Remove one of the two.");
  }
}

Model fit_preprocessing(const Config& config, const Dataset& dataset) {
  Model model{.loss = config.train.loss,
              .schema = dataset.schema,
              .missing = config.data.missing,
              .input_statistics = dataset.input_statistics,
              .ramps = dataset.ramps};
  if (const std::optional<Model>& parent = dataset.parent) {
    model.input_scaling = parent->input_scaling;
    model.target_scaling = inherited_targets(parent->target_scaling, dataset);
    model.input_statistics = widened(parent->input_statistics, dataset.input_statistics);
    model.projection = parent->projection;
  } else if (!dataset.catalog) {
    const Scale method = config.data.scale;
    model.input_scaling = fit_inputs(method, dataset);
    const size_t inputs = model.input_scaling.size();
    model.target_scaling = fit_scaling(
        model.is_classifier() ? Scale::none : method, dataset.table, dataset.training_rows,
        {inputs, inputs + total_width(dataset.schema.targets)}, Side::targets);
    if (config.data.pca > 0) {
      model.projection = fit_projection(dataset.table, dataset.training_rows, model.input_scaling,
                                        config.data.pca, config.data.whiten);
    }
  }
  return model;
}

Buffer scaled_rows(const Model& model, Table table) {
  Buffer wider = model.ramps.empty() ? Buffer() : rows_with_ramps(model, table);
  scale_partials(model.input_scaling, model.target_scaling, table, model.schema.encoded_partials());
  apply_scaling(model.input_scaling, table, 0);
  apply_scaling(model.target_scaling, table, model.input_scaling.size());
  const TableView rows = table.view();
  if (!model.ramps.empty()) {
    const size_t inputs = model.input_scaling.size();
    for (size_t row = 0; row < rows.rows; ++row) {
      float* const to = wider.data() + row * (rows.width + model.ramps.size());
      std::copy_n(rows.row(row), inputs, to);
      std::copy(rows.row(row) + inputs, rows.row(row + 1), to + inputs + model.ramps.size());
    }
    return wider;
  }
  Buffer values = std::move(table).release();
  if (!model.projection.empty()) {
    std::vector<double> inputs(model.input_scaling.size());
    const size_t others = rows.width - inputs.size();
    std::vector<double> components(model.projection.components());
    float* to = values.data();
    for (size_t row = 0; row < rows.rows; ++row) {
      const float* from = values.data() + row * rows.width;
      std::copy_n(from, inputs.size(), inputs.begin());
      project(model.projection, inputs, components.data());
      to = std::transform(components.begin(), components.end(), to,
                          [](double value) { return static_cast<float>(value); });
      std::memmove(to, from + inputs.size(), others * sizeof(float));
      to += others;
    }
    values.resize(to - values.data());
  }
  return values;
}

}  // namespace mlptrain
