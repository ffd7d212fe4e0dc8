#pragma once

#include <atomic>
#include <future>

#include "dataset/catalog.hpp"
#include "parallel/node_memory.hpp"
#include "train/data_loader.hpp"
#include "train/trainer.hpp"

namespace mlptrain {

/// What one node holds of catalogued data.
struct NodePart {
  /// A `budget` of 0 sets no limit.
  NodePart(const Recipe& recipe, const Topology& topology, const Catalog& catalog, double budget);

  Range slots;
  Range shards;
  Range validation;  ///< Those of all its ranks.
  bool streamed = false;
  size_t training_rows = 0;  ///< In memory at once.
  size_t floats = 0;
};

/// The first rank of each node reads the node's shards into shared memory: whole, or one window at
/// a time, with a thread that reads the next.
class ShardLoader final : public DataLoader {
 public:
  /// Collective. The arguments must outlive this object.
  ShardLoader(const Recipe& recipe, const Topology& topology, const Config& config,
              const Catalog& catalog, std::mutex& hdf5);
  ~ShardLoader() override;

  /// Collective, once: reads the rows that stay in memory. The root's scalings count, and if they
  /// are empty, it gets ones that are fitted to the training rows.
  void load(Scalings& scalings);

  size_t prepare(size_t step) override;

 private:
  void read_shards(ColumnSums* sums);
  void read_window(const Order::Window& window);
  [[nodiscard]] TableView table() const;

  const Recipe& recipe_;
  const Topology& topology_;
  const Config& config_;
  const Catalog& catalog_;
  NodePart part_;
  bool any_streamed_;
  NodeMemory memory_;
  CatalogReader reader_;
  std::optional<RowScaler> scaler_;
  size_t ready_serial_ = SIZE_MAX;
  std::atomic<bool> closing_ = false;
  std::future<void> next_window_;
};

}  // namespace mlptrain
