#pragma once

#include <functional>
#include <memory>

#include "kernels/backend.hpp"
#include "parallel/topology.hpp"
#include "train/optimizer.hpp"

namespace mlptrain {

struct EngineOptions {
  BackendKind backend = BackendKind::automatic;
  size_t threads = 0;  ///< For each rank; 0 leaves it to the rule.
  bool shared_memory = true;
  bool reproducible = false;
  bool overlap = false;
  double stall_seconds = 0;  ///< For whoever watches over the run.
};

/// What is to be trained, as far as it bears on where and how.
struct Demand {
  NetworkSpec spec;
  Objective objective;
  size_t batch_size = 1;
  size_t tile_rows = 0;  ///< Above 0 for a reproducible run.
  OptimizerOptions optimizer;
  /// The floats of data that this node has still to get, in shared memory.
  std::function<size_t(const Topology&)> node_floats = [](const Topology&) { return 0; };
  size_t floats_on_root = 0;  ///< Those that the root has already loaded, and will give up.

  /// Whether the optimizer must see a whole gradient before it updates.
  [[nodiscard]] bool needs_norms() const {
    return optimizer.name == OptimizerName::lamb || optimizer.clip_norm > 0;
  }
  /// The slots of a batch that some consecutive ranks fill.
  [[nodiscard]] Range slots_of(Range ranks, size_t of) const;
};

/// Who does what. A worker is one thread of one rank. All of it follows from rules, never from
/// timing, because it decides the order of sums and so the last bits of the result.
struct Deployment {
  Topology topology;
  Demand demand;
  size_t threads = 1;
  BackendKind backend_kind = BackendKind::automatic;
  std::unique_ptr<Backend> backend;
  bool pooled = false;            ///< A node's workers form one `Pool`.
  bool crowded = false;           ///< Workers outnumber cores.
  bool short_of_sharing = false;  ///< Shared memory was wanted, but is too small.
  bool overlapped = false;  ///< Sums between nodes start while the gradient is still computed.

  [[nodiscard]] WorkerId worker_in_node(size_t thread) const {
    return {topology.node.rank() * threads + thread, topology.node.size() * threads};
  }
  /// The slots of a batch that a worker of this node fills. They are whole tiles.
  [[nodiscard]] Range slots_of(size_t worker_in_node) const;
  [[nodiscard]] Range tiles_of(size_t worker_in_node) const;
  /// How many ranks have a slot.
  [[nodiscard]] size_t busy_ranks() const;
};

/// Collective. Throws an agreed `InputError` if the work does not fit in memory.
Deployment deploy(const Site& site, const EngineOptions& options, const Demand& demand);

/// About what a host needs for all its copies of the parameters.
double network_floats(const NetworkSpec& spec, double replicas, double gradients, bool has_root);

/// Whether this many workers of a node would form a `Pool`.
bool would_pool(const Demand& demand, BackendKind backend, size_t workers, size_t rows_each);

/// The rule behind `threads = "auto"`, for a rank that has `cores` to itself.
size_t useful_threads(const Demand& demand, BackendKind backend, size_t ranks, size_t cores);

}  // namespace mlptrain
