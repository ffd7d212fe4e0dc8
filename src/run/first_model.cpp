#include "run/first_model.hpp"

#include <fmt/ranges.h>

#include "base/setting_error.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"

namespace mlptrain {
namespace {

Network network_from(const std::filesystem::path& path, const Shape& wanted) {
  Network network;
  try {
    network = read_network(path);
  } catch (const InputError& error) {
    throw SettingError(std::string("model.init_from: ") + error.what());
  }
  const std::vector<size_t>& found = network.shape.widths();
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
  return network;
}

// Nothing for a file from another tool, or for a model whose weights someone has edited.
std::optional<Model> intact_model(const std::filesystem::path& path) {
  try {
    return read_model_file(path).model;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Model first_model(const Config& config, const Dataset& dataset, Observer& observer) {
  const Shape shape = dataset.shape(config.model.hidden);
  const std::filesystem::path& origin = config.model.init_from;
  Model model{origin.empty() ? initialise(shape, config.model.init, config.seed)
                             : network_from(origin, shape),
              config.train.loss, dataset.schema};

  if (!origin.empty() && is_model_file(origin)) {
    // Weights mean something only under the scaling that they were trained with.
    const std::optional<Model> parent = intact_model(origin);
    if (parent && parent->schema == model.schema) {
      model.input_scaling = parent->input_scaling;
      model.target_scaling = parent->target_scaling;
      return model;
    }
    observer.warn(fmt::format("{} {}, so only its weights are used and the scaling is fitted anew.",
                              shown(origin), parent ? "has other columns" : "has been edited"));
  }

  if (dataset.catalog) {
    return model;
  }
  const Table& table = dataset.table;
  const Scale method = config.data.scale;
  model.input_scaling = fit_scaling(method, table, dataset.training_rows, {0, shape.inputs()});
  model.target_scaling = fit_scaling(model.is_classifier() ? Scale::none : method, table,
                                     dataset.training_rows, {shape.inputs(), table.view().width});
  return model;
}

Buffer scaled_rows(const Model& model, Table table) {
  apply_scaling(model.input_scaling, table, 0);
  apply_scaling(model.target_scaling, table, model.input_scaling.size());
  return std::move(table).release();
}

}  // namespace mlptrain
