#pragma once

#include <mutex>

#include "dataset/dataset.hpp"
#include "parallel/topology.hpp"

/// Data that is never in one place: a catalog says where each row lies in the files.
namespace mlptrain {

/// Whether the config has this much data sharded or streamed, if its files allow that.
inline bool is_kept_in_files(const Config::DataSection& data, double bytes) {
  return data.shards > 1 || data.shuffle_window > 0 ||
         (data.memory_budget > 0 && bytes > data.memory_budget);
}

/// Gives the dataset a catalog, reading only each file's first rows. Returns false if its rows are
/// to be loaded instead. That depends on the config and the files, never on the memory that is
/// free.
bool catalog_files(Dataset& dataset, const Config& config, size_t centred, bool always);
/// Divides the catalog's rows into those for training and those for validation.
void split_catalog(Dataset& dataset, const Config& config, size_t fold);

/// Collective: the sorted labels in the training files. One rank of each host reads some of them.
std::vector<std::string> find_classes(const Site& site, const Config& config, const Schema& schema);

/// How the inputs and targets are scaled. While they are empty, they are still to be fitted.
struct Scalings {
  Scaling inputs;
  Scaling targets;
  InputStatistics statistics;

  void serialize(auto& archive) { archive(inputs, targets, statistics); }
};

/// From the sums over all of a catalog's training rows.
Scalings fit_scalings(const ColumnSums& sums, const Config& config, const Catalog& catalog);

/// Calls `visit(rows)` for blocks that stay in cache while they are read, summed and scaled.
void for_each_block(Range rows, size_t width, const std::function<void(Range)>& visit);

/// Reads catalogued rows. It holds a lock while it does, since HDF5 serves one thread at a time.
class CatalogReader {
 public:
  CatalogReader(const Config& config, const Catalog& catalog, std::mutex& hdf5);
  CatalogReader(const CatalogReader&) = delete;
  CatalogReader& operator=(const CatalogReader&) = delete;
  ~CatalogReader();

  /// Reads these of the selection's rows to `out`, or if that is null to a buffer of its own, and
  /// calls `take(block, its first row)` for each block of them.
  void visit(const RowRanges& selection, Range rows, float* out,
             const std::function<void(TableView, size_t)>& take);

 private:
  size_t width_;
  std::mutex& hdf5_;
  std::unique_ptr<RowFiles> files_;
  Buffer block_;
};

}  // namespace mlptrain
