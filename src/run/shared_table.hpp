#pragma once

#include "parallel/node_memory.hpp"
#include "parallel/topology.hpp"
#include "run/plan.hpp"

namespace mlptrain {

/// The root's table, with one copy on each node. Making and destroying it are collective.
class SharedTable {
 public:
  /// Only the root has `rows`.
  SharedTable(const Topology& topology, const Plan& plan, Buffer rows);

  [[nodiscard]] ResidentRows training(size_t shards) const {
    return {table_.slice({0, training_rows_}), {0, shards}};
  }
  /// One rank's part.
  [[nodiscard]] TableView validation(WorkerId rank) const {
    return table_.slice(share({training_rows_, table_.rows}, rank));
  }

 private:
  NodeMemory memory_;
  TableView table_;
  size_t training_rows_;
};

}  // namespace mlptrain
