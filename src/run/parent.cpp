#include "run/parent.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/files.hpp"
#include "formats/model_file.hpp"

namespace mlptrain {
namespace {

// Nothing for bare weights, or for a model that fails its checks and so may have been edited.
std::optional<Model> read_intact_model(const std::filesystem::path& path, bool& is_model) {
  try {
    is_model = is_model_file(path);
    return is_model ? std::optional(read_model_file(path).model) : std::nullopt;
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

}  // namespace mlptrain
