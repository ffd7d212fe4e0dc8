#pragma once

#include "dataset/shard_loader.hpp"

namespace mlptrain {

/// Scaled rows in memory of their own.
struct Sample {
  Buffer values;
  std::vector<const float*> rows;
  bool is_validation = false;
};

/// One split of one data set into training and validation rows, which any number of trials draw on.
/// Every rank has one. Its rows are either a table with one copy on each node, or a catalog by
/// which a trial's nodes read their own shards.
class Fold {
 public:
  /// Any use of HDF5 holds `hdf5`, which must outlive the fold.
  Fold(Config config, std::mutex& hdf5) : config_(std::move(config)), hdf5_(hdf5) {}

  /// On the root: takes rows that were read, or their catalog, and splits off this fold of them.
  void load(Dataset whole, size_t fold);
  /// Collective: fits the preprocessing, unless the root has a `saved` model to take it from, and
  /// gives every rank what it needs for a loader. `nodes` are those that share a table.
  void distribute(const Site& site, const Topology& nodes, const std::optional<Model>& saved);

  /// The floats that a node has still to get for this trial.
  [[nodiscard]] size_t node_floats(const Recipe& recipe, const Topology& topology) const;
  /// Collective over a trial's ranks. The arguments must outlive the loader.
  std::unique_ptr<DataLoader> open_loader(const Recipe& recipe, const Topology& topology);

  // The rest is for the root of all ranks.

  /// With its patterns replaced by files.
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Dataset& dataset() { return *dataset_; }
  [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
  [[nodiscard]] const DatasetSizes& sizes() const { return sizes_; }
  /// The model of a network that was trained on these rows.
  Model model_of(Network network, double huber_delta);
  /// Calls `visit` for blocks of scaled rows. The training rows are counted first, and then those
  /// for validation.
  void visit_rows(std::span<const Range> runs, const std::function<void(Rows)>& visit);
  /// Up to `count` validation rows, or else training rows, spread evenly over them.
  Sample sample(size_t count) { return sample(judged_rows(), count); }
  Sample training_sample(size_t count) { return sample({0, sizes_.training_rows}, count); }
  /// Some validation rows, or else training rows, in the user's units.
  const RowSample& raw_sample();
  /// The same or, where those are few, rows of both kinds.
  const RowSample& typical_rows() {
    return dataset_->wider_sample.size() > 0 ? dataset_->wider_sample : raw_sample();
  }

 private:
  void require_some_weight(TableView table);
  void fit_catalog_alone();
  [[nodiscard]] Range judged_rows() const;
  [[nodiscard]] std::vector<Range> spread_over(Range rows, size_t count) const;
  Sample sample(Range all, size_t count);

  Config config_;
  std::mutex& hdf5_;
  std::unique_ptr<Dataset> dataset_;
  Model preprocessing_;
  DatasetSizes sizes_;
  Scalings scalings_;
  Catalog catalog_;
  std::unique_ptr<NodeMemory> memory_;
  TableView table_;
};

/// Collective: how the ranks share `floats` of tables. Where `/dev/shm` is too small, each rank is
/// a node of its own. Throws if memory is too small for that.
Topology place_tables(const Site& site, Topology nodes, size_t floats);

}  // namespace mlptrain
