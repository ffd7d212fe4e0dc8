#include "dataset/dataset.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "base/checksum.hpp"
#include "base/text.hpp"
#include "data/permutation.hpp"
#include "data/words.hpp"
#include "formats/open.hpp"

namespace mlptrain {
namespace {

void warn_of_twins(const std::vector<std::string>& words, Dataset& dataset) {
  std::map<std::string, std::string> seen;
  for (const std::string& word : words) {
    if (const auto [twin, is_new] = seen.emplace(lower_case(word), word); !is_new) {
      dataset.warnings.push_back(
          fmt::format("{}: {} and {} differ only in letter case, but count as two.", dataset.name,
                      quote(twin->second), quote(word)));
      return;
    }
  }
}

// Words got their indices in order of appearance. Sorted ones do not depend on the rows' order.
void close_vocabulary(Dataset& dataset, Vocabulary& vocabulary) {
  size_t slot = 0;
  const auto close = [&](std::vector<std::string>& labels, const std::string& column) {
    const auto words = vocabulary.find(slot);
    if (words != vocabulary.end()) {
      dataset.table.renumber(slot, words->second.close());
      labels = words->second.labels();
      warn_of_twins(labels, dataset);
      if (words->second.knows(std::string(na_word))) {
        dataset.warnings.push_back(
            fmt::format("{}: 'NA' counts as a category of {}, whose other words are codes too. If "
                        "it marks a missing value, empty those cells.",
                        dataset.name, quote(column)));
      }
    }
    return words != vocabulary.end();
  };
  for (Variable& input : dataset.schema.inputs) {
    if (close(input.categories, input.name) && input.categories.empty()) {
      throw InputError(dataset.name, fmt::format("{} has no value in any row", quote(input.name)),
                       "Leave it out of data.inputs.");
    }
    slot += input.width;
  }
  if (close(dataset.schema.classes, dataset.schema.targets.front().name)) {
    require_classes(dataset.schema);
  }
}

Fingerprint fingerprint(const Dataset& dataset) {
  const TableView view = dataset.table.view();
  Checksum checksum;
  checksum.add(std::span(view.values, view.rows * view.width));
  const Storage& storage = dataset.table.storage();
  checksum.add(std::span(storage.origins));
  if (storage.has_units()) {
    checksum.add(std::span(storage.units));
  }
  for (const std::string& label : dataset.schema.classes) {
    checksum.add(label + '\n');
  }
  for (const Variable& input : dataset.schema.inputs) {
    for (const std::string& category : input.categories) {
      checksum.add(category + '\n');
    }
  }
  return {.rows = view.rows, .columns = view.width, .checksum = checksum.value()};
}

void warn_of_rare_classes(Dataset& dataset, size_t folds) {
  const std::vector<size_t> counts =
      count_classes(dataset.table.view(), total_width(dataset.schema.inputs));
  const auto rarest = std::ranges::min_element(
      counts, {}, [](size_t count) { return count > 0 ? count : SIZE_MAX; });
  if (*rarest < folds) {
    dataset.warnings.push_back(fmt::format(
        "{}: the class {} has only {} for {}, so its scores say little. Merge it with another, or "
        "add rows.",
        dataset.name, quote(dataset.schema.classes[rarest - counts.begin()]),
        count_of(*rarest, "row"), count_of(folds, "fold")));
  }
}

std::vector<bool> rows_to_split_off(const Dataset& dataset, const Config& config, size_t fold) {
  const Config::ValidationSection& validation = config.validation;
  const size_t rows = dataset.training_rows;
  const size_t most = validation.max_rows > 0 ? validation.max_rows : SIZE_MAX;
  if (dataset.groups.count() > 0) {
    const std::vector<bool> groups = held_groups(dataset.groups, config, rows, fold, most);
    std::vector<bool> held;
    for (const Groups::Run run : dataset.groups.runs()) {
      held.insert(held.end(), run.rows, groups[run.group]);
    }
    return held;
  }
  const bool is_tail = validation.split == SplitKind::tail;
  const size_t labels = total_width(dataset.schema.inputs);
  const bool stratifies =
      !is_tail && validation.split != SplitKind::random && !dataset.schema.classes.empty();
  if (validation.folds > 0) {
    return fold_rows(dataset.table.view(), stratifies ? std::optional(labels) : std::nullopt,
                     is_tail, {fold, validation.folds}, validation.seed, most);
  }
  const size_t count = rows_to_hold_out(validation, rows, most);
  const std::vector<bool> held =
      is_tail      ? last_rows(rows, count)
      : stratifies ? stratified_rows(dataset.table.view(), labels, count, validation.seed)
                   : std::vector<bool>();
  return std::ranges::count(held, true) > 0 ? held : random_rows(rows, count, validation.seed);
}

void take_sample(Dataset& dataset, const Config& config) {
  const std::vector<size_t> numbers = std::exchange(dataset.validation_numbers, {});
  const TableView table = dataset.table.view();
  const TableView rows = table.slice({numbers.empty() ? 0 : dataset.training_rows, table.rows});
  const size_t count = std::min(rows.rows, sample_capacity(config, rows.width, !numbers.empty()));
  const Permutation order(rows.rows, Random(0, Stream::split));
  dataset.sample = RowSample(rows.width, count);
  for (size_t i = 0; i < count; ++i) {
    const size_t row = count < rows.rows ? order(i) : i;
    add_to_sample(dataset.sample, dataset.schema, dataset.table.storage(), rows.row(row),
                  numbers.empty() ? row_number(row, dataset.dropped_rows) : numbers[row]);
  }
  constexpr size_t enough = 256;
  const size_t wider = std::min({enough, table.rows, sample_capacity(config, table.width, false)});
  const Permutation among_all(table.rows, Random(0, Stream::split));
  dataset.wider_sample = RowSample(table.width, wider);
  for (size_t i = 0; count < wider && i < wider; ++i) {
    add_to_sample(dataset.wider_sample, dataset.schema, dataset.table.storage(),
                  table.row(among_all(i)), 0);
  }
}

// The inputs' extremes are known by now, so that few columns need a closer look.
void warn_of_codes(Dataset& dataset, size_t rows) {
  const TableView table = dataset.table.view().slice({0, rows});
  const Storage& storage = dataset.table.storage();
  const size_t inputs = dataset.input_statistics.least.size();
  std::vector<float> least(total_width(dataset.schema.targets), INFINITY);
  std::vector<float> most(least.size(), -INFINITY);
  for (size_t row = 0; row < rows; ++row) {
    const float* targets = table.row(row) + inputs;
    for (size_t i = 0; i < least.size(); ++i) {
      least[i] = std::min(least[i], targets[i]);
      most[i] = std::max(most[i], targets[i]);
    }
  }
  InputStatistics all = dataset.input_statistics;
  for (size_t i = 0; i < least.size(); ++i) {
    all.least.push_back(storage.restore(inputs + i, least[i]));
    all.most.push_back(storage.restore(inputs + i, most[i]));
  }
  constexpr size_t most_examined = 5;
  for (size_t column = 0, examined = 0; column < all.least.size() && examined < most_examined;
       ++column) {
    if (looks_like_code(all.least[column]) || looks_like_code(all.most[column])) {
      ++examined;
      Extremes extremes;
      for (size_t row = 0; row < rows; ++row) {
        extremes.add(storage.restore(column, table.row(row)[column]));
      }
      const std::string name = column < inputs
                                   ? encoded_names(dataset.schema.inputs)[column]
                                   : column_names(dataset.schema.targets)[column - inputs];
      for (const double code : extremes.likely_codes()) {
        dataset.warnings.push_back(warning_of_code(dataset.name, name, code));
      }
    }
  }
}

void fill_gaps(Dataset& dataset) {
  const std::vector<double>& own = dataset.input_statistics.means;
  const bool inherits = dataset.parent && !dataset.parent->input_statistics.means.empty();
  const std::vector<double>& means = inherits ? dataset.parent->input_statistics.means : own;
  const size_t empty =
      std::find_if(means.begin(), means.end(), [](double mean) { return std::isnan(mean); }) -
      means.begin();
  if (empty < means.size()) {
    throw InputError(dataset.name,
                     fmt::format("{} has no value in any training row",
                                 quote(encoded_names(dataset.schema.inputs)[empty])),
                     "Leave it out of data.inputs.");
  }
  dataset.input_statistics.means = means;
  dataset.table.fill_gaps(means);
}

}  // namespace

void read_rows(Dataset& dataset, const Config& config, const TextInputs& text_inputs,
               Sources first) {
  Table& table = dataset.table;
  const Schema& schema = dataset.schema;
  Vocabulary vocabulary = vocabulary_of(schema, dataset.parent ? TextInputs() : text_inputs,
                                        config.train.loss == Loss::cross_entropy);
  const auto append = [&](const std::vector<Part>& parts, Sources opened, bool trains) {
    RowReader reader(
        parts, std::move(opened), schema,
        {.missing = config.data.missing, .weights = config.data.columns.weights, .trains = trains},
        &vocabulary);
    const size_t before = table.view().rows;
    table.append(reader, config.data.memory_budget, config.data.sampled_share);
    if (table.view().rows == before) {
      throw InputError(
          reader.file(), "every row lacks a value",
          R"(Leave the empty column out of data.inputs, or set data.missing = "mean".)");
    }
    dataset.has_gaps = dataset.has_gaps || reader.issues().rows_with_gaps > 0;
    append_warnings(reader.issues(), reader.file(), config.data.missing, dataset.warnings);
    std::ranges::copy(reader.issues().notes, std::back_inserter(dataset.notes));
    return reader.issues().dropped_rows;
  };

  dataset.dropped_rows = append(training_parts(config.data), std::move(first), true);
  const size_t own_rows = dataset.training_rows = table.view().rows;
  close_vocabulary(dataset, vocabulary);
  const size_t most_held = config.validation.max_rows > 0 ? config.validation.max_rows : SIZE_MAX;
  if (!config.validation.files.empty()) {
    const std::vector<Part> held =
        parts_of(config.validation.files, config.validation.targets_files, config.data.reading);
    const std::vector<size_t> dropped = append(held, Sources(held.front()), false);
    const size_t rows = table.view().rows - own_rows;
    dataset.validation_rows = std::min(most_held, rows);
    for (size_t i = 0; i < dataset.validation_rows; ++i) {
      dataset.validation_numbers.push_back(
          row_number(share(rows, {i, dataset.validation_rows}).begin, dropped));
    }
    table.subsample(own_rows, dataset.validation_rows);
  }
  // Built-in data is settled by the config, but its last bits by the machine's maths library.
  if (config.data.builtin == Builtin::none || !config.validation.files.empty()) {
    dataset.fingerprint = fingerprint(dataset);
  }
}

void split_rows(Dataset& dataset, const Config& config, size_t fold) {
  Table& table = dataset.table;
  const Schema& schema = dataset.schema;
  const size_t own_rows = dataset.training_rows;
  if (config.validation.folds > 0 && !schema.classes.empty()) {
    warn_of_rare_classes(dataset, config.validation.folds);
  }
  if (config.validation.folds > 0 || config.validation.fraction > 0) {
    const std::vector<bool> held = rows_to_split_off(dataset, config, fold);
    table.hold_out(held);
    dataset.validation_rows = std::ranges::count(held, true);
    dataset.training_rows -= dataset.validation_rows;
    for (size_t row = 0; row < held.size(); ++row) {
      if (held[row]) {
        dataset.validation_numbers.push_back(row_number(row, dataset.dropped_rows));
      }
    }
  }
  take_sample(dataset, config);
  if (!schema.classes.empty()) {
    dataset.class_counts =
        count_classes(table.view().slice({0, dataset.training_rows}), total_width(schema.inputs));
    dataset.class_counts.resize(schema.classes.size());
  }

  if (schema.has_text()) {
    table.encode(schema.inputs, dataset.name);
  }
  dataset.input_statistics =
      measure_inputs(table, encoded_width(schema.inputs), dataset.training_rows, own_rows);
  if (fold == 0) {
    warn_of_codes(dataset, own_rows);
  }
  if (dataset.has_gaps) {
    fill_gaps(dataset);
  }
}

}  // namespace mlptrain
