#include "dataset/catalog.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/checksum.hpp"
#include "base/text.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

// Of the memory budget. Two windows are in memory at once, and the program needs some room too.
constexpr double window_share = 0.3;
constexpr double validation_share = 0.125;

constexpr size_t sampled_rows = 15;

size_t count_training_parts(const Config& config) {
  return config.data.reading.combine == Combine::columns
             ? 1
             : std::max<size_t>(1, config.data.files.size());
}

// From the reader's first rows and, for a column that has shown no size in them, its next block.
void choose_units(Catalog& catalog, RowReader& reader, Block first, size_t centred) {
  Storage& storage = catalog.storage;
  std::vector<size_t> unseen;
  for (size_t column = 0; column < storage.size(); ++column) {
    if (column < centred || column + catalog.schema.derivatives.size() >= storage.size()) {
      const double reach = storage.reach(first, column);
      storage.units[column] = Storage::unit_for(reach);
      unseen.insert(unseen.end(), reach == 0 ? 1 : 0, column);
    }
  }
  const Block next = unseen.empty() ? Block{} : reader.next();
  for (const size_t column : unseen) {
    storage.units[column] = Storage::unit_for(storage.reach(next, column));
  }
}

void split_by_groups(Catalog& catalog, const Groups& groups, const std::vector<bool>& held) {
  constexpr size_t most_runs = 4'000'000;  // Every rank keeps the list.
  if (groups.runs().size() > most_runs) {
    throw SettingError(
        "validation.groups",
        fmt::format("the group changes over {} times, which is too often for sharded or streamed "
                    "data",
                    with_commas(most_runs)),
        "Sort the rows by group, or put its dimension first in data.sample_dims.");
  }
  const std::vector<Groups::Run>& runs = groups.runs();
  Range rows;
  for (size_t i = 0; i < runs.size(); ++i) {
    rows.end += runs[i].rows;
    if (i + 1 == runs.size() || held[runs[i + 1].group] != held[runs[i].group]) {
      (held[runs[i].group] ? catalog.validation : catalog.training).add(rows);
      rows.begin = rows.end;
    }
  }
}

// Adds the file to the catalog, and its first rows to the checksum.
bool catalog_file(Catalog& catalog, const Part& part, bool trains, size_t centred,
                  Checksum& checksum) {
  RowReader reader({part}, Sources(part), catalog.schema,
                   {.weights = catalog.weights, .trains = trains});
  if (!reader.can_seek()) {
    return false;
  }
  const Block first = reader.next(sampled_rows);
  const size_t rows = reader.announced_rows().value_or(0);
  catalog.files.add({0, rows});
  checksum.add(std::span(&rows, 1));
  checksum.add(std::span(first.values, first.rows * first.width));
  if (catalog.storage.size() == 0) {
    catalog.storage = Storage(first, centred);
    choose_units(catalog, reader, first, centred);
  }
  return true;
}

// How many rows fit in this share of the memory budget, or 0 if all of them fit in the whole.
size_t rows_within(double part, const Catalog& catalog, double budget) {
  const double rows = budget / static_cast<double>(catalog.storage.size() * sizeof(float));
  const bool outgrows = budget > 0 && static_cast<double>(catalog.files.size()) > rows;
  return outgrows ? std::max<size_t>(1, static_cast<size_t>(part * rows)) : 0;
}

void collect_labels(const Part& part, const Schema& schema, std::set<double>& labels) {
  const Sources sources(part);
  ColumnSlice pick = locate(schema, sources, true).targets.front();
  pick.slot = 0;
  std::vector<double> values(block_rows(sources.of_targets().fields().size() *
                                        sources.of_targets().fields()[pick.field].width));
  while (const size_t rows =
             sources.of_targets().read({&pick, 1}, {values.data(), values.size(), 1})) {
    // What is no number is refused later, with its place.
    std::copy_if(values.data(), values.data() + rows, std::inserter(labels, labels.end()),
                 [](double value) { return std::isfinite(value); });
    if (labels.size() > Classes::limit) {
      return;
    }
  }
}

}  // namespace

bool catalog_files(Dataset& dataset, const Config& config, size_t centred, bool always) {
  const Config::DataSection& data = config.data;
  always = always || is_kept_in_files(data, 0);
  if (!always && data.memory_budget == 0) {
    return false;
  }
  Catalog catalog{.schema = dataset.schema, .weights = data.columns.weights};
  Checksum checksum;
  size_t rows = 0;
  const std::vector<Part> parts = all_parts(config);
  for (size_t i = 0; i < parts.size(); ++i) {
    catalog.require_unchanged(parts[i]);
    if (!catalog_file(catalog, parts[i], i < count_training_parts(config), centred, checksum)) {
      return false;
    }
    rows = i < count_training_parts(config) ? catalog.files.size() : rows;
  }
  const size_t window =
      rows_within(window_share / static_cast<double>(data.shards), catalog, data.memory_budget);
  if (!always && window == 0) {
    return false;
  }
  dataset.window = dataset.window > 0 ? dataset.window : window;
  dataset.training_rows = rows;
  dataset.fingerprint.checksum = data.files.empty() ? 0 : checksum.value();
  dataset.catalog = std::move(catalog);
  return true;
}

void split_catalog(Dataset& dataset, const Config& config, size_t fold) {
  Catalog catalog = dataset.catalog.value_or(Catalog{});
  const size_t rows = dataset.training_rows;
  const size_t affordable = rows_within(validation_share, catalog, config.data.memory_budget);
  const size_t most_held = config.validation.max_rows > 0 ? config.validation.max_rows
                           : affordable > 0               ? affordable
                                                          : SIZE_MAX;
  if (dataset.groups.count() > 0 &&
      (config.validation.folds > 0 || config.validation.fraction > 0)) {
    split_by_groups(catalog, dataset.groups,
                    held_groups(dataset.groups, config, rows, fold, most_held));
  } else if (config.validation.folds > 0) {
    Split split = hold_out_fold(rows, config.validation.split == SplitKind::tail,
                                {fold, config.validation.folds}, config.validation.seed, most_held);
    catalog.training = std::move(split.kept);
    catalog.validation = std::move(split.held);
  } else if (config.validation.fraction > 0 && config.validation.split == SplitKind::tail) {
    const size_t kept = rows - rows_to_hold_out(config.validation, rows, most_held);
    catalog.training.add({0, kept});
    catalog.validation.add({kept, rows});
  } else if (config.validation.fraction > 0) {
    Split split = hold_out_runs({0, rows}, rows_to_hold_out(config.validation, rows, most_held),
                                config.validation.seed);
    catalog.training = std::move(split.kept);
    catalog.validation = std::move(split.held);
  } else {
    const Range others{rows, catalog.files.size()};
    catalog.training.add({0, rows});
    catalog.validation =
        hold_out_runs(others, std::min(most_held, others.size()), config.validation.seed).held;
  }
  dataset.training_rows = catalog.training.size();
  dataset.validation_rows = catalog.validation.size();
  dataset.fingerprint = {dataset.training_rows, 0, dataset.validation_rows, dataset.window,
                         dataset.fingerprint.checksum};
  dataset.catalog = std::move(catalog);
}

std::vector<std::string> find_classes(const Site& site, const Config& config,
                                      const Schema& schema) {
  const Communicator readers = site.world.split(site.host.is_root() ? 0 : 1);
  std::set<double> labels;
  together(site.world, [&] {
    const std::vector<Part> parts = site.host.is_root() ? all_parts(config) : std::vector<Part>();
    const Range mine = share(count_training_parts(config), {readers.rank(), readers.size()});
    for (size_t i = mine.begin; i < mine.end && site.host.is_root(); ++i) {
      collect_labels(parts[i], schema, labels);
    }
  });
  if (site.host.is_root()) {
    for (const std::string& packet :
         readers.gather_all(to_packet(std::vector(labels.begin(), labels.end())))) {
      const auto theirs = from_packet<std::vector<double>>(packet);
      labels.insert(theirs.begin(), theirs.end());
    }
  }
  Schema found = schema;
  on_root(site.world, [&] {
    if (labels.size() > Classes::limit) {
      throw SettingError("train.loss",
                         fmt::format("the target has over {} classes", with_commas(Classes::limit)),
                         R"(For a quantity, set it to "mse".)");
    }
    for (const double label : labels) {
      found.classes.push_back(fmt::format("{}", label + 0.0));
    }
    require_classes(found);
  });
  site.world.broadcast(found.classes);
  return found.classes;
}

Scalings fit_scalings(const ColumnSums& sums, const Config& config, const Catalog& catalog) {
  const Scale method = config.data.scale;
  const size_t rows = catalog.training.size();
  const size_t inputs = total_width(catalog.schema.inputs);
  return {
      sums.fit(method, rows, catalog.storage, {0, inputs}),
      sums.fit(config.train.loss == Loss::cross_entropy ? Scale::none : method, rows,
               catalog.storage, {inputs, inputs + total_width(catalog.schema.targets)},
               Side::targets),
      method != Scale::none ? sums.statistics(rows, catalog.storage, inputs) : InputStatistics{}};
}

void for_each_block(Range rows, size_t width, const std::function<void(Range)>& visit) {
  for (size_t first = rows.begin; first < rows.end; first += block_rows(width)) {
    visit({first, std::min(rows.end, first + block_rows(width))});
  }
}

CatalogReader::CatalogReader(const Config& config, const Catalog& catalog, std::mutex& hdf5)
    : width_(catalog.storage.size()),
      hdf5_(hdf5),
      files_(std::make_unique<RowFiles>(all_parts(config), catalog)),
      block_(block_rows(width_) * width_) {}

CatalogReader::~CatalogReader() {
  const std::lock_guard lock(hdf5_);
  files_.reset();
}

void CatalogReader::visit(const RowRanges& selection, Range rows, float* out,
                          const std::function<void(TableView, size_t)>& take) {
  for_each_block(rows, width_, [&](Range block) {
    float* values = out != nullptr ? out + (block.begin - rows.begin) * width_ : block_.data();
    {
      const std::lock_guard lock(hdf5_);
      files_->read(selection, block, values);
    }
    take({values, block.size(), width_}, block.begin);
  });
}

}  // namespace mlptrain
