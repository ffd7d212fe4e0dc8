#include "dataset/dataset.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "base/checksum.hpp"
#include "base/machine.hpp"
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/borehole.hpp"
#include "dataset/catalog.hpp"
#include "formats/files.hpp"
#include "formats/open.hpp"

namespace mlptrain {
namespace {

void expand(Paths& patterns, const std::string& key) {
  Paths files;
  try {
    for (const std::filesystem::path& pattern : patterns) {
      const Paths matches = expand_pattern(pattern);
      files.insert(files.end(), matches.begin(), matches.end());
    }
  } catch (const InputError& error) {
    throw SettingError(key, error);
  }
  patterns = files;
}

void expand_pair(Paths& files, Paths& targets_files, const std::string& section, Combine combine) {
  expand(files, section + ".file");
  expand(targets_files, section + ".targets_file");
  if (combine == Combine::rows && !targets_files.empty() && targets_files.size() != files.size()) {
    throw SettingError(section + ".targets_file",
                       fmt::format("it names {}, and {}.file names {}",
                                   count_of(targets_files.size(), "file"), section, files.size()),
                       "Give one file of targets for each file of inputs.");
  }
}

// All LIBSVM files get the lowest first index and the highest last one that any has.
void widen_to_widest(Source& first, const std::vector<Part>& parts) {
  for (size_t i = 1; first.first_index() >= 0 && i < parts.size(); ++i) {
    const std::unique_ptr<Source> other = parts[i].data();
    const int base = other->first_index() == 0 ? 0 : first.first_index();
    const auto width_of = [&](const Source& source) {
      return source.fields()[0].width + (source.first_index() > base ? 1 : 0);
    };
    first.set_sparse_width(std::max(width_of(first), width_of(*other)), base);
  }
}

void check_choice(const Config& config, const Schema& schema, const Source& source) {
  if (config.train.loss == Loss::cross_entropy && total_width(schema.targets) != 1) {
    throw SettingError(
        "train.loss",
        fmt::format("cross_entropy needs one column of labels, but the targets have {}",
                    total_width(schema.targets)),
        "Name that column in data.targets. Labels are not given one-hot.");
  }
  if (!config.data.reading.sample_dims.empty() && source.format() != "NetCDF") {
    throw SettingError(
        "data.sample_dims",
        fmt::format("{} is {}, whose axes have no names", source.name(), source.format()),
        "Remove this key, or save the arrays as NetCDF.");
  }
}

// These take all rows in one place.
bool needs_whole_table(const Config& config, const Dataset& dataset, const ColumnRoles& chosen) {
  const bool inherits =
      dataset.parent && (!dataset.parent->projection.empty() || dataset.parent->bends_inputs() ||
                         dataset.schema.has_text());
  return inherits || !chosen.text_inputs.empty() || config.data.missing != Missing::error ||
         config.data.pca > 0 || config.data.bins > 0 || config.data.scale == Scale::robust ||
         config.train.balances_classes || config.validation.split == SplitKind::stratified;
}

// Other groups make another run, as other values do.
void read_groups(Dataset& dataset, const Config& config, const std::vector<Part>& parts) {
  dataset.groups = Groups(parts, dataset.schema, config.data.columns.groups, dataset.dropped_rows);
  Checksum checksum;
  checksum.add(std::span(&dataset.fingerprint.checksum, 1));
  checksum.add(std::span(dataset.groups.runs()));
  dataset.fingerprint.checksum = checksum.value();
}

// Before any row is read, from what the rows, a pass and the first layer must take at the least.
// The exact check follows once the sizes are known.
void check_room_for_first_layer(const Config& config, const Schema& schema, const Source& source) {
  constexpr double least_copies = 6;  // The replica, and those that rank 0 keeps for checkpoints.
  if (config.searches() || config.data.pca > 0 || config.model.hidden.empty() ||
      config.data.sampled_share < 1) {
    return;
  }
  const size_t inputs = total_width(schema.inputs);
  const size_t rows = source.fields().front().rows.value_or(0);
  const auto bytes_for = [&](double count) {
    return count * static_cast<double>(inputs * sizeof(float));
  };
  const double table = bytes_for(static_cast<double>(rows));
  constexpr double workspace_rows = 64;
  const double layer =
      bytes_for(workspace_rows +
                3 * static_cast<double>(std::min({rows, config.train.batch_size, size_t{64}})) +
                least_copies * static_cast<double>(config.model.hidden.front()));
  if (const double usable = usable_memory();
      inputs > 10'000 && table < usable && table + layer > usable) {
    throw SettingError("model.hidden",
                       fmt::format("training on {} of {} needs over {} of memory, and {} is free",
                                   count_of(rows, "row"), count_of(inputs, "input"),
                                   format_bytes(table + layer), format_bytes(usable)),
                       "Use a narrower first layer, a smaller batch, or fewer rows or inputs.");
  }
}

void check_sizes(const Dataset& dataset, const Config& config) {
  if (const auto bytes = static_cast<double>(dataset.sizes(config).floats() * sizeof(float));
      !dataset.ramps.empty() && bytes > usable_memory()) {
    throw SettingError("data.bins",
                       fmt::format("with {} more, the rows need {}, and {} of memory is free",
                                   count_of(dataset.ramps.size(), "input"), format_bytes(bytes),
                                   format_bytes(usable_memory())),
                       "Use fewer bins.");
  }
  if (dataset.training_rows < config.data.shards) {
    throw SettingError(
        "data.shards",
        fmt::format("there are only {} to train on", count_of(dataset.training_rows, "row")),
        "Use fewer shards.");
  }
  if (const size_t most = std::min(dataset.training_rows, encoded_width(dataset.schema.inputs));
      config.data.pca > most) {
    throw SettingError(
        "data.pca",
        fmt::format("{} of {} have at most {}", count_of(dataset.training_rows, "training row"),
                    count_of(encoded_width(dataset.schema.inputs), "input"),
                    count_of(most, "component")),
        "Ask for fewer.");
  }
}

}  // namespace

std::vector<Part> training_parts(const Config::DataSection& data) {
  if (data.in_memory.data) {
    return {data.in_memory};
  }
  if (data.builtin == Builtin::borehole) {
    return {{[rows = data.rows] { return open_borehole(rows); }, nullptr}};
  }
  return parts_of(data.files, data.targets_files, data.reading);
}

void require_classes(const Schema& schema) {
  if (schema.classes.size() < 2) {
    throw SettingError("train.loss",
                       fmt::format("the target {} has only the class {}",
                                   quote(schema.targets[0].name), quote_list(schema.classes)),
                       "Name the column of labels in data.targets.");
  }
}

size_t rows_to_hold_out(const Config::ValidationSection& validation, size_t rows, size_t most) {
  const size_t held =
      std::clamp<size_t>(std::llround(validation.fraction * static_cast<double>(rows)), 1, most);
  if (held >= rows) {
    throw SettingError("validation.fraction",
                       fmt::format("holding out {} of {} leaves none to train on",
                                   with_commas(held), count_of(rows, "row")),
                       "Lower it, or set it to 0.");
  }
  return held;
}

std::vector<bool> held_groups(const Groups& groups, const Config& config, size_t rows, size_t fold,
                              size_t most) {
  const Config::ValidationSection& validation = config.validation;
  if (groups.count() < std::max<size_t>(2, validation.folds)) {
    throw SettingError(
        "validation.groups",
        fmt::format("{} has {}, which cannot make {}", quote(config.data.columns.groups),
                    count_of(groups.count(), "group"),
                    validation.folds > 0 ? count_of(validation.folds, "fold")
                                         : "both training and validation rows"),
        groups.count() > 1
            ? fmt::format("Set validation.folds = {}, or name a finer grouping.", groups.count())
            : "Name a column with more groups, or remove this key.");
  }
  const std::optional<std::uint64_t> seed =
      validation.split == SplitKind::tail ? std::nullopt : std::optional(validation.seed);
  return validation.folds > 0 ? groups.hold_out_fold({fold, validation.folds}, seed, most)
                              : groups.hold_out(rows_to_hold_out(validation, rows, most), seed);
}

std::vector<Part> all_parts(const Config& config) {
  std::vector<Part> parts = training_parts(config.data);
  for (Part& part :
       parts_of(config.validation.files, config.validation.targets_files, config.data.reading)) {
    parts.push_back(std::move(part));
  }
  return parts;
}

DatasetSizes Dataset::sizes(const Config& config) const {
  const size_t components = parent ? parent->projection.components() : config.data.pca;
  const size_t inputs = components > 0 ? components : encoded_width(schema.inputs) + ramps.size();
  const size_t targets = total_width(schema.targets);
  return {
      training_rows,
      validation_rows,
      inputs,
      schema.classes.empty() ? targets : schema.classes.size(),
      inputs + targets + (config.data.columns.weights.empty() ? 0 : 1) + schema.derivatives.size(),
      window,
      catalog.has_value(),
      class_counts,
      schema.encoded_partials(),
      transforms_of(schema.targets)};
}

void expand_files(Config& config) {
  expand_pair(config.data.files, config.data.targets_files, "data", config.data.reading.combine);
  expand_pair(config.validation.files, config.validation.targets_files, "validation",
              config.data.reading.combine);
}

Dataset read_dataset(const Config& config, bool without_rows) {
  const std::vector<Part> parts = training_parts(config.data);
  Sources first(parts.front());
  widen_to_widest(*first.data, parts);
  ColumnRoles chosen = choose_columns(first, config.data.columns);
  chosen.schema.sample_dims = config.data.reading.sample_dims;
  chosen.schema.missing_values = config.data.reading.missing_values;
  const Schema& schema = chosen.schema;
  check_choice(config, schema, *first.data);

  const bool classifies = config.train.loss == Loss::cross_entropy;
  const size_t values = total_width(schema.inputs) + total_width(schema.targets);
  const size_t centred = config.data.scale == Scale::none ? 0 : values - (classifies ? 1 : 0);
  const std::string others = parts.size() > 1 ? fmt::format(" and {} more", parts.size() - 1) : "";
  Dataset dataset{first.data->name() + others, schema, Table(0, 0)};
  for (const Source* source : {first.data.get(), &first.of_targets()}) {
    for (const Field& field : source->fields()) {
      if (!field.unit.empty()) {
        dataset.units[field.name] = field.unit;
      }
    }
  }
  dataset.window = config.data.shuffle_window;
  if (!chosen.identifiers.empty()) {
    dataset.warnings.push_back(fmt::format(
        "{}: left out {}, as dates or identifiers. Their text would make too many categories.",
        dataset.name, quote_list(chosen.identifiers)));
  }
  adopt_parent(dataset, config);
  choose_treatment(dataset, config, chosen.text_inputs);
  check_derivative_shapes(dataset.schema, config.data.columns, *first.data);
  check_derivative_shapes(dataset.schema, config.data.columns, first.of_targets());
  const size_t derivatives = dataset.schema.derivatives.size();
  dataset.table = Table(values + (config.data.columns.weights.empty() ? 0 : 1) + derivatives,
                        centred, derivatives);

  if (!first.data->can_seek() || has_word_labels(schema, first) ||
      needs_whole_table(config, dataset, chosen) ||
      !catalog_files(dataset, config, centred, without_rows)) {
    check_room_for_first_layer(config, schema, *first.data);
    read_rows(dataset, config, chosen.text_inputs, std::move(first));
  }
  if (!config.data.columns.groups.empty()) {
    read_groups(dataset, config, parts);
  }
  return dataset;
}

Dataset split_dataset(Dataset dataset, const Config& config, size_t fold) {
  if (config.validation.folds > dataset.training_rows) {
    throw SettingError("validation.folds",
                       fmt::format("{} cannot make {}", count_of(dataset.training_rows, "row"),
                                   count_of(config.validation.folds, "fold")),
                       "Use fewer folds, or more rows.");
  }
  dataset.catalog ? split_catalog(dataset, config, fold) : split_rows(dataset, config, fold);
  if (config.data.bins > 0 && !dataset.parent) {
    dataset.ramps =
        fit_ramps(dataset.table, dataset.training_rows, dataset.schema.inputs, config.data.bins);
  }
  if (const std::optional<Model>& parent = dataset.parent) {
    dataset.ramps = parent->ramps;
    Checksum checksum;
    for (const auto* part : {&parent->input_scaling.offsets, &parent->input_scaling.scales,
                             &parent->target_scaling.offsets, &parent->target_scaling.scales,
                             &parent->input_statistics.means, &parent->projection.matrix}) {
      checksum.add(std::span(*part));
    }
    dataset.fingerprint.parent_checksum = checksum.value();
  }
  check_sizes(dataset, config);
  return dataset;
}

}  // namespace mlptrain
