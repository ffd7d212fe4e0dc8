#include "dataset/dataset.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "model/encoder.hpp"

namespace mlptrain {
namespace {

// Nothing for bare weights, or for a model that fails its checks and so may have been edited.
std::optional<Model> read_intact_model(const std::filesystem::path& path, bool& is_model) {
  try {
    is_model = is_model_file(path);
    return is_model ? std::optional(read_model_file(path).blend.first()) : std::nullopt;
  } catch (const InputError&) {  // If more than the checksum is wrong, reading the weights says so.
    return std::nullopt;
  }
}

bool have_same_columns(const Variables& some, const Variables& others) {
  const auto sorted = [](const Variables& variables) {
    std::vector<std::string> names = column_names(variables);
    std::sort(names.begin(), names.end());
    return names;
  };
  return sorted(some) == sorted(others);
}

void check_weights(const Network& network, const std::filesystem::path& path,
                   const NetworkSpec& wanted) {
  if (!std::all_of(network.parameters.begin(), network.parameters.end(),
                   [](float value) { return std::isfinite(value); })) {
    throw SettingError("model.init_from",
                       fmt::format("a weight or bias of {} is NaN or infinite", shown(path)),
                       "Start from a network that has not diverged.");
  }
  const std::vector<size_t>& found = network.spec.widths();
  const auto is_zero = [&](const Layer& layer) {
    const auto weights =
        std::span(network.parameters).subspan(layer.weights_at, layer.weight_count());
    return std::ranges::all_of(weights, [](float value) { return value == 0; });
  };
  if (found.size() > 2 && std::ranges::all_of(network.spec.layers(), is_zero)) {
    throw SettingError(
        "model.init_from",
        fmt::format("every weight of {} is 0, so its hidden units cannot learn", shown(path)),
        "Start from random weights, or remove this key.");
  }
  if (found != wanted.widths()) {
    const bool fits_data = found.front() == wanted.inputs() && found.back() == wanted.outputs();
    throw SettingError(
        "model.init_from",
        fmt::format("{} has the widths {}, but the data and model.hidden give {}", shown(path),
                    found, wanted.widths()),
        fits_data ? fmt::format("Set hidden = {}.", std::vector(found.begin() + 1, found.end() - 1))
                  : "Use data with the same inputs and targets, and store each weight as "
                    "[outputs, inputs].");
  }
}

void check_parent(const Model& parent, const Config& config) {
  const std::string file = shown(config.model.init_from);
  if (const Activation activation = parent.network.spec.activation();
      activation != config.model.activation) {
    throw SettingError(
        "model.init_from",
        fmt::format("{} was trained with {}, but model.activation is {}", file,
                    activation_name(activation), activation_name(config.model.activation)),
        fmt::format("Set activation = \"{}\".", activation_name(activation)));
  }
  if (config.data.pca > 0 && config.data.pca != parent.projection.components()) {
    throw SettingError("data.pca",
                       fmt::format("{} brings its own {}", file,
                                   count_of(parent.projection.components(), "component")),
                       "Remove this key.");
  }
}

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

void adopt_parent(Dataset& dataset, const Config& config) {
  const std::filesystem::path& path = config.model.init_from;
  if (path.empty()) {
    return;
  }
  bool is_model = false;
  std::optional<Model> parent = read_intact_model(path, is_model);
  if (parent) {
    dataset.first_weights = parent->network;
  }

  // Weights mean something only under the scaling and the categories that they were trained with.
  Schema& schema = dataset.schema;
  if (parent && have_same_columns(parent->schema.inputs, schema.inputs) &&
      have_same_columns(parent->schema.targets, schema.targets) &&
      parent->is_classifier() == (config.train.loss == Loss::cross_entropy)) {
    schema.inputs = parent->schema.inputs;
    schema.target_dims = names_of(schema.targets) == names_of(parent->schema.targets)
                             ? schema.target_dims
                             : parent->schema.target_dims;
    schema.targets = parent->schema.targets;
    schema.classes = parent->schema.classes;
    schema.first_index = parent->schema.first_index;
    if (parent->member_count() > 1 && !config.places.contains("ensemble.members")) {
      dataset.warnings.push_back(
          fmt::format("{} is an ensemble, and only its first member is used. To go on with all, "
                      "set ensemble.members = {}.",
                      shown(path), parent->member_count()));
    }
    dataset.parent = std::move(parent);
  } else if (is_model) {
    dataset.warnings.push_back(
        fmt::format("{} {}, so only its weights are used and the scaling is fitted anew.",
                    shown(path), parent ? "has other columns" : "has been edited"));
  }
}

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

const std::vector<float>& inherited_parameters(Dataset& dataset, const Config& config,
                                               const NetworkSpec& spec, size_t member) {
  if (dataset.parent) {
    check_parent(*dataset.parent, config);
  }
  try {
    if (!dataset.first_weights) {
      dataset.first_weights = read_network(config.model.init_from);
    }
  } catch (const InputError& error) {
    throw SettingError("model.init_from", error);
  }
  check_weights(*dataset.first_weights, config.model.init_from, spec);
  return dataset.parent ? dataset.parent->parameters_of(member % dataset.parent->member_count())
                        : dataset.first_weights->parameters;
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
