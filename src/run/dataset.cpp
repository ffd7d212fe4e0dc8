#include "run/dataset.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/checksum.hpp"
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/borehole.hpp"
#include "formats/files.hpp"
#include "formats/open.hpp"
#include "run/cataloguing.hpp"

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
    throw SettingError(key + ": " + error.what());
  }
  patterns = files;
}

void expand_pair(Paths& files, Paths& targets_files, const std::string& section) {
  expand(files, section + ".file");
  expand(targets_files, section + ".targets_file");
  if (!targets_files.empty() && targets_files.size() != files.size()) {
    throw SettingError(section + ".targets_file",
                       fmt::format("it names {}, and {}.file names {}",
                                   count_of(targets_files.size(), "file"), section, files.size()),
                       "Give one file of targets for each file of inputs.");
  }
}

std::vector<Part> training_parts(const Config::DataSection& data) {
  if (data.builtin == Builtin::borehole) {
    return {{[rows = data.rows] { return open_borehole(rows); }, nullptr}};
  }
  return parts_of(data.files, data.targets_files);
}

// Labels got their indices in order of appearance. Sorted ones do not depend on the rows' order.
void sort_classes(Dataset& dataset, Classes& classes) {
  const std::vector<size_t> moves = classes.close();
  dataset.schema.classes = classes.labels();
  require_classes(dataset.schema);
  const TableView view = dataset.table.view();
  for (size_t row = 0; row < view.rows; ++row) {
    float& label = view.row(row)[view.width - 1];
    label = static_cast<float>(moves[static_cast<size_t>(label)]);
  }
}

std::string fingerprint(const Dataset& dataset) {
  const TableView view = dataset.table.view();
  Checksum checksum;
  checksum.add(std::span(view.values, view.rows * view.width));
  checksum.add(std::span(dataset.table.origins()));
  for (const std::string& label : dataset.schema.classes) {
    checksum.add(label + '\n');
  }
  return fmt::format("{} of {} with CRC {:08x}", count_of(view.rows, "row"),
                     count_of(view.width, "column"), checksum.value());
}

void load_rows(Dataset& dataset, const Config& config, Sources first) {
  const bool classifies = config.train.loss == Loss::cross_entropy;
  Classes classes;
  const auto append = [&](const std::vector<Part>& some, Sources opened) {
    RowReader reader(some, std::move(opened), dataset.schema, true,
                     classifies ? &classes : nullptr);
    dataset.table.append(reader, config.data.memory_budget);
  };

  append(training_parts(config.data), std::move(first));
  dataset.training_rows = dataset.table.view().rows;
  if (classifies) {
    sort_classes(dataset, classes);
  }
  const size_t most_held = config.validation.max_rows > 0 ? config.validation.max_rows : SIZE_MAX;
  if (!config.validation.files.empty()) {
    const std::vector<Part> held =
        parts_of(config.validation.files, config.validation.targets_files);
    append(held, Sources(held.front()));
    dataset.validation_rows =
        std::min(most_held, dataset.table.view().rows - dataset.training_rows);
    dataset.table.thin_out(dataset.training_rows, dataset.validation_rows);
  }
  // Built-in data is settled by the config, but its last bits by the machine's maths library.
  if (!config.data.files.empty() || !config.validation.files.empty()) {
    dataset.fingerprint = fingerprint(dataset);
  }
  if (config.validation.fraction > 0) {
    dataset.validation_rows = rows_to_hold_out(config.validation, dataset.training_rows, most_held);
    dataset.table.hold_out(dataset.validation_rows, config.validation.seed);
    dataset.training_rows -= dataset.validation_rows;
  }
}

}  // namespace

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

std::vector<Part> all_parts(const Config& config) {
  std::vector<Part> parts = training_parts(config.data);
  for (Part& part : parts_of(config.validation.files, config.validation.targets_files)) {
    parts.push_back(std::move(part));
  }
  return parts;
}

Shape Dataset::shape(const std::vector<size_t>& hidden) const {
  std::vector<size_t> widths{total_width(schema.inputs)};
  widths.insert(widths.end(), hidden.begin(), hidden.end());
  widths.push_back(schema.classes.empty() ? total_width(schema.targets) : schema.classes.size());
  return Shape(widths);
}

void expand_files(Config& config) {
  expand_pair(config.data.files, config.data.targets_files, "data");
  expand_pair(config.validation.files, config.validation.targets_files, "validation");
}

Dataset load_dataset(const Config& config, bool without_rows) {
  const std::vector<Part> parts = training_parts(config.data);
  Sources first(parts.front());
  const Schema schema = choose_schema(first, config.data.inputs, config.data.targets);
  const bool classifies = config.train.loss == Loss::cross_entropy;
  if (classifies && total_width(schema.targets) != 1) {
    throw SettingError(
        "train.loss",
        fmt::format("cross_entropy needs one column of labels, but the targets have {}",
                    total_width(schema.targets)),
        "Name that column in data.targets. Labels are not given one-hot.");
  }

  const size_t width = total_width(schema.inputs) + total_width(schema.targets);
  const size_t centred = config.data.scale == Scale::none ? 0 : width - (classifies ? 1 : 0);
  const std::string others = parts.size() > 1 ? fmt::format(" and {} more", parts.size() - 1) : "";
  Dataset dataset{first.data->name() + others, schema, Table(width, centred)};
  dataset.window = config.data.shuffle_window;
  if (!first.data->can_seek() || !catalog_files(dataset, config, centred, without_rows)) {
    load_rows(dataset, config, std::move(first));
  }
  if (dataset.training_rows < config.data.shards) {
    throw SettingError(
        "data.shards",
        fmt::format("there are only {} to train on", count_of(dataset.training_rows, "row")),
        "Use fewer shards.");
  }
  return dataset;
}

}  // namespace mlptrain
