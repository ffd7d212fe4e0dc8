#include "dataset/fold.hpp"

#include <fmt/format.h>
#include "base/machine.hpp"
#include "base/text.hpp"
#include "dataset/catalog.hpp"
#include "dataset/dataset.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {

void Fold::load(Dataset whole, size_t fold) {
  dataset_ = std::make_unique<Dataset>(split_dataset(std::move(whole), config_, fold));
  sizes_ = dataset_->sizes(config_);
  dataset_->groups = {};
  catalog_ = dataset_->catalog.value_or(Catalog{});
}

void Fold::distribute(const Site& site, const Topology& nodes, const std::optional<Model>& saved) {
  const Communicator& world = site.world;
  world.broadcast(sizes_);
  if (sizes_.is_catalogued) {
    for (Paths* files : {&config_.data.files, &config_.data.targets_files,
                         &config_.validation.files, &config_.validation.targets_files}) {
      world.broadcast(*files);
    }
    world.broadcast(catalog_);
    if (config_.train.loss == Loss::cross_entropy && catalog_.schema.classes.empty()) {
      catalog_.schema.classes = find_classes(site, config_, catalog_.schema);
      sizes_.outputs = catalog_.schema.classes.size();
    }
  }
  Buffer rows;
  on_root(world, [&] {
    dataset_->schema = sizes_.is_catalogued ? catalog_.schema : dataset_->schema;
    preprocessing_ = saved ? *saved : fit_preprocessing(config_, *dataset_);
    preprocessing_.network = {};
    scalings_ = {preprocessing_.input_scaling, preprocessing_.target_scaling,
                 preprocessing_.input_statistics};
    rows =
        sizes_.is_catalogued ? Buffer() : scaled_rows(preprocessing_, std::move(dataset_->table));
    if (!config_.data.columns.weights.empty()) {
      require_some_weight({rows.data(), sizes_.training_rows, sizes_.width});
    }
  });
  world.broadcast(scalings_);
  if (!sizes_.is_catalogued) {
    together(world, [&] { rows.resize(nodes.node.is_root() ? sizes_.floats() : 0); });
    if (nodes.node.is_root()) {
      nodes.across.broadcast_bytes(std::as_writable_bytes(rows.span()));
    }
    memory_ = std::make_unique<NodeMemory>(nodes.node, sizes_.floats(), std::move(rows));
    table_ = {memory_->data(), sizes_.training_rows + sizes_.validation_rows, sizes_.width};
  }
}

// `table` has no values if the rows are catalogued. They are then read until one has a weight.
void Fold::require_some_weight(TableView table) {
  const size_t column = sizes_.width - sizes_.partials.size() - 1;
  const bool weighs_classes = config_.train.loss == Loss::cross_entropy && !config_.searches();
  const std::vector<double> of_classes =
      weighs_classes ? config_.train.class_weights : std::vector<double>();
  bool found = false;
  const auto search = [&](TableView block, size_t) {
    for (size_t row = 0; row < block.rows; ++row) {
      const auto label = static_cast<size_t>(of_classes.empty() ? 0 : block.row(row)[column - 1]);
      found = found ||
              (block.row(row)[column] > 0 && (label >= of_classes.size() || of_classes[label] > 0));
    }
  };
  if (sizes_.is_catalogued) {
    CatalogReader reader(config_, catalog_, hdf5_);
    for_each_block({0, table.rows}, table.width, [&](Range block) {
      reader.visit(catalog_.training, found ? Range{} : block, nullptr, search);
    });
  } else {
    search(table, 0);
  }
  if (!found) {
    throw SettingError(
        "data.weights",
        fmt::format("{} is 0 in every training row of {}{}, so nothing would be learnt",
                    quote(config_.data.columns.weights), dataset_->name,
                    of_classes.empty() ? "" : " whose class has a weight"),
        "Give some rows a weight above 0, or remove this key.");
  }
}

size_t Fold::node_floats(const Recipe& recipe, const Topology& topology) const {
  return memory_ ? 0 : NodePart(recipe, topology, catalog_, config_.data.memory_budget).floats;
}

std::unique_ptr<DataLoader> Fold::open_loader(const Recipe& recipe, const Topology& topology) {
  std::unique_ptr<DataLoader> loader;
  if (memory_) {
    loader = std::make_unique<DataLoader>(
        ResidentRows{table_.slice({0, sizes_.training_rows}), {0, recipe.order.shards}},
        table_.slice(share({sizes_.training_rows, table_.rows}, topology.id())));
  } else {
    auto shards = std::make_unique<ShardLoader>(recipe, topology, config_, catalog_, hdf5_);
    shards->load(scalings_);
    loader = std::move(shards);
  }
  loader->target_units = {scalings_.targets, sizes_.target_transforms};
  return loader;
}

// The scaling comes with the first loader. Only if other ranks have trained all of this fold's
// trials does the root have to read the rows for it.
void Fold::fit_catalog_alone() {
  CatalogReader reader(config_, catalog_, hdf5_);
  const size_t shards = config_.data.shards;
  ColumnSums sums(shards, sizes_.width);
  for (size_t shard = 0; shard < shards && config_.data.scale != Scale::none; ++shard) {
    const Range rows = share(sizes_.training_rows, {shard, shards});
    reader.visit(catalog_.training, rows, nullptr, [&](TableView block, size_t first) {
      sums.add(shard, block, first == rows.begin);
    });
  }
  scalings_ = fit_scalings(sums, config_, catalog_);
}

Model Fold::model_of(Network network, double huber_delta) {
  if (scalings_.inputs.size() == 0) {
    fit_catalog_alone();
  }
  Model model = preprocessing_;
  model.network = std::move(network);
  model.input_scaling = scalings_.inputs;
  model.target_scaling = scalings_.targets;
  model.input_statistics = scalings_.statistics;
  model.huber_delta = huber_delta;
  return model;
}

void Fold::visit_rows(std::span<const Range> runs, const std::function<void(Rows)>& visit) {
  std::vector<const float*> rows;
  const auto visit_block = [&](TableView block) {
    rows.resize(block.rows);
    for (size_t row = 0; row < block.rows; ++row) {
      rows[row] = block.row(row);
    }
    visit(rows);
  };
  if (memory_) {
    for (const Range run : runs) {
      for_each_block(run, table_.width, [&](Range block) { visit_block(table_.slice(block)); });
    }
    return;
  }
  CatalogReader reader(config_, catalog_, hdf5_);
  const RowScaler scale(scalings_.inputs, scalings_.targets, catalog_.storage, sizes_.partials);
  for (const Range run : runs) {
    const size_t before = run.begin < sizes_.training_rows ? 0 : sizes_.training_rows;
    reader.visit(before == 0 ? catalog_.training : catalog_.validation,
                 {run.begin - before, run.end - before}, nullptr, [&](TableView block, size_t) {
                   scale(block);
                   visit_block(block);
                 });
  }
}

Range Fold::judged_rows() const {
  return {sizes_.validation_rows > 0 ? sizes_.training_rows : 0,
          sizes_.training_rows + sizes_.validation_rows};
}

std::vector<Range> Fold::spread_over(Range rows, size_t count) const {
  std::vector<Range> runs(memory_ ? count : divide_up(count, 50));  // Each costs a file a seek.
  for (size_t i = 0; i < runs.size(); ++i) {
    const size_t first = share(rows, {i, runs.size()}).begin;
    runs[i] = {first, first + share(count, {i, runs.size()}).size()};
  }
  return runs;
}

const RowSample& Fold::raw_sample() {
  RowSample& sample = dataset_->sample;
  if (memory_ || sample.size() > 0) {
    return sample;
  }
  const bool is_validation = sizes_.validation_rows > 0;
  const RowRanges& selection = is_validation ? catalog_.validation : catalog_.training;
  const size_t count =
      std::min(selection.size(), sample_capacity(config_, sizes_.width, is_validation));
  const size_t before =
      is_validation && !config_.validation.files.empty() ? sizes_.training_rows : 0;
  sample = RowSample(sizes_.width, count);
  CatalogReader reader(config_, catalog_, hdf5_);
  for (const Range run : spread_over({0, selection.size()}, count)) {
    reader.visit(selection, run, nullptr, [&](TableView block, size_t first) {
      size_t row = 0;
      selection.for_each_run({first, first + block.rows}, [&](size_t, Range places) {
        for (size_t place = places.begin; place < places.end; ++place) {
          add_to_sample(sample, catalog_.schema, catalog_.storage, block.row(row++),
                        1 + place - before);
        }
      });
    });
  }
  return sample;
}

Sample Fold::sample(Range all, size_t count) {
  count = std::min(count, all.size());
  Sample sample{Buffer(count * sizes_.width), {}, all.begin > 0};
  visit_rows(spread_over(all, count), [&](Rows rows) {
    for (const float* row : rows) {
      float* copy = sample.values.data() + sample.rows.size() * sizes_.width;
      std::copy_n(row, sizes_.width, copy);
      sample.rows.push_back(copy);
    }
  });
  return sample;
}

Topology place_tables(const Site& site, Topology nodes, size_t floats) {
  const auto bytes = static_cast<double>(floats * sizeof(float));
  if (!fits_in_shared_memory(site.world, nodes.node, bytes)) {
    nodes = make_topology(site.world);
  }
  together(site.world, [&] {
    // The root gives up the copy that it has loaded.
    const size_t copies = site.host.size() / nodes.node.size() - (site.world.is_root() ? 1 : 0);
    const double needed = static_cast<double>(copies) * bytes;
    if (site.host.is_root() && needed > usable_memory()) {
      throw too_much_data(needed, usable_memory());
    }
  });
  return nodes;
}

}  // namespace mlptrain
