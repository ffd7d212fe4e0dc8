// What a run takes from the network that it starts from.

#include "dataset/inheritance.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "base/text.hpp"
#include "dataset/dataset.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "parallel/agreement.hpp"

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

void check_activation(const Network& parent, const Config& config) {
  const std::string file = shown(config.model.init_from);
  if (const Activation activation = parent.spec.activation();
      parent.spec.layers().size() > 1 && activation != config.model.activation) {
    throw SettingError(
        "model.init_from",
        fmt::format("{} was trained with {}, but model.activation is {}", file,
                    activation_name(activation), activation_name(config.model.activation)),
        fmt::format("Set activation = \"{}\".", activation_name(activation)));
  }
}

void check_parent(const Model& parent, const Config& config) {
  const std::string file = shown(config.model.init_from);
  check_activation(parent.network, config);
  if (config.data.pca > 0 && config.data.pca != parent.projection.components()) {
    throw SettingError("data.pca",
                       fmt::format("{} brings its own {}", file,
                                   count_of(parent.projection.components(), "component")),
                       "Remove this key.");
  }
}

// Nothing unless `model.init_from` is an ONNX file or stands for a model in memory.
std::optional<ModelFile> self_describing_parent(const Config& config) {
  try {
    return config.model.in_memory ? std::optional(ModelFile{.blend = *config.model.in_memory})
           : is_onnx_file(config.model.init_from)
               ? std::optional(read_model_file(config.model.init_from))
               : std::nullopt;
  } catch (const InputError& error) {
    throw SettingError("model.init_from", error);
  }
}

bool is_identity(const Scaling& scaling) {
  return std::ranges::count(scaling.offsets, 0.0) + std::ranges::count(scaling.scales, 1.0) ==
         2 * std::ssize(scaling.scales);
}

// It is from another tool, which has left any scaling to the data.
bool is_bare_graph(const ModelFile& file) {
  const Model& model = file.blend.first();
  return !file.has_names && is_identity(model.input_scaling) && is_identity(model.target_scaling);
}

// Gives the parent's columns the data's names, if they are as many and have other ones.
void match_by_position(Variables& inherited, const Variables& own) {
  if (total_width(inherited) != total_width(own) || have_same_columns(inherited, own)) {
    return;
  }
  const Transforms transforms = transforms_of(inherited);
  if (encoded_width(inherited) == total_width(inherited)) {
    inherited = own;
    for (size_t i = 0, column = 0; !transforms.empty() && i < own.size();
         column += own[i++].width) {
      const auto first = transforms.columns.begin() + static_cast<std::ptrdiff_t>(column);
      inherited[i].transforms.columns.assign(first,
                                             first + static_cast<std::ptrdiff_t>(own[i].width));
    }
  }
}

// Gives a model what it lacks of the data's columns.
Model fitted_to(const Schema& schema, const ModelFile& file, const Config& config) {
  Model model = file.blend.first();
  const bool classifies = config.train.loss == Loss::cross_entropy;
  if (classifies && !file.has_names && !model.is_classifier() &&
      is_identity(model.target_scaling)) {
    model.loss = Loss::cross_entropy;  // PyTorch's classifiers end in logits.
    model.target_scaling = {{0}, {1}};
  }
  if (classifies && model.is_classifier()) {
    model.schema.targets = schema.targets;
    model.schema.classes.resize(file.has_labels ? model.schema.classes.size() : 0);
  }
  if (!file.has_names || config.model.in_memory) {
    match_by_position(model.schema.inputs, schema.inputs);
    match_by_position(model.schema.targets, schema.targets);
  }
  return model;
}

std::vector<std::string> shape_of_parent(const Config& config) {
  const std::optional<ModelFile> file = self_describing_parent(config);
  if (!file) {
    return {};
  }
  const Model& parent = file->blend.first();
  const std::vector<size_t>& widths = parent.network.spec.widths();
  std::map<std::string, std::string> settings{
      {"model.hidden", fmt::format("{}", std::vector(widths.begin() + 1, widths.end() - 1))},
      {"model.activation", activation_name(parent.network.spec.activation())}};
  if (parent.is_classifier()) {
    settings["train.loss"] = "cross_entropy";
  }
  if (parent.member_count() > 1) {
    settings["ensemble.members"] = std::to_string(parent.member_count());
  }
  if (is_bare_graph(*file)) {
    settings["data.scale"] = "none";
  }
  std::vector<std::string> overrides;
  for (const auto& [key, value] : settings) {
    overrides.insert(overrides.end(), config.places.contains(key) ? 0 : 1,
                     fmt::format("{}={}", key, value));
  }
  return overrides;
}

}  // namespace

Config parse_with_inherited_shape(
    const Communicator& world,
    const std::function<Config(const std::vector<std::string>&)>& parse) {
  Config config;
  together(world, [&] { config = parse({}); });
  std::vector<std::string> overrides;
  on_root(world, [&] {
    try {
      overrides = shape_of_parent(config);
    } catch (const SettingError& error) {
      throw InputError(config.locate(error));
    }
  });
  world.broadcast(overrides);
  together(world, [&] { config = overrides.empty() ? config : parse(overrides); });
  return config;
}

void adopt_parent(Dataset& dataset, const Config& config) {
  const std::filesystem::path& path = config.model.init_from;
  if (path.empty()) {
    return;
  }
  bool is_model = true;
  Schema& schema = dataset.schema;
  const std::optional<ModelFile> file = self_describing_parent(config);
  std::optional<Model> parent =
      file ? fitted_to(schema, *file, config) : read_intact_model(path, is_model);
  if (parent) {
    dataset.first_weights = parent->network;
  }
  if (file && parent && is_bare_graph(*file)) {
    schema.classes =
        config.train.loss == Loss::cross_entropy ? parent->schema.classes : schema.classes;
    return;
  }

  // Weights mean something only under the scaling and the categories that they were trained with.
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

const std::vector<float>& inherited_parameters(Dataset& dataset, const Config& config,
                                               const NetworkSpec& spec, size_t member) {
  if (dataset.parent) {
    check_parent(*dataset.parent, config);
  } else if (dataset.first_weights && is_onnx_file(config.model.init_from)) {
    check_activation(*dataset.first_weights, config);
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

}  // namespace mlptrain
