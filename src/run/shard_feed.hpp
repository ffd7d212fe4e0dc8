#pragma once

#include <atomic>
#include <future>

#include "data/row_files.hpp"
#include "model/scaling.hpp"
#include "parallel/node_memory.hpp"
#include "train/feed.hpp"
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

/// How the inputs and targets are scaled. While they are empty, they are still to be fitted.
struct Scalings {
  Scaling inputs;
  Scaling targets;
  InputStatistics facts;

  void serialize(auto& archive) { archive(inputs, targets, facts); }
};

/// The first rank of each node reads the node's shards into shared memory: whole, or one window at
/// a time, with a thread that reads the next.
class ShardFeed final : public Feed {
 public:
  /// Collective. The arguments must outlive this object.
  ShardFeed(const Recipe& recipe, const Topology& topology, const Catalog& catalog,
            std::vector<Part> parts, double budget);
  ~ShardFeed() override;

  /// Collective, once: reads the rows that stay in memory. The root's scalings count, and if they
  /// are empty, it gets ones that are fitted to the training rows.
  void load(Scale method, Scalings& scalings);

  size_t prepare(size_t step) override;
  std::unique_lock<std::mutex> pause() override { return std::unique_lock(reading_); }

 private:
  void read_shards(ColumnSums* sums);
  void read_window(const Order::Window& window);
  [[nodiscard]] TableView table() const;

  const Recipe& recipe_;
  const Topology& topology_;
  const Catalog& catalog_;
  NodePart part_;
  bool any_streamed_;
  NodeMemory memory_;
  RowFiles files_;
  std::optional<RowScaler> scaler_;
  size_t ready_serial_ = SIZE_MAX;
  std::mutex reading_;
  std::atomic<bool> closing_ = false;
  std::future<void> next_window_;
};

}  // namespace mlptrain
