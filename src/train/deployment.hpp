#pragma once

#include <functional>
#include <memory>

#include "base/setting_error.hpp"
#include "data/order.hpp"
#include "kernels/backend.hpp"
#include "model/score.hpp"
#include "optim/optimizer.hpp"
#include "parallel/domains.hpp"
#include "parallel/topology.hpp"

namespace mlptrain {

struct EngineOptions {
  BackendKind backend = BackendKind::automatic;
  size_t threads = 0;  ///< For each rank; 0 leaves it to the rule.
  bool shared_memory = true;
  bool reproducible = false;
  bool overlap = false;
  double stall_seconds = 0;  ///< For the watchdog.
  Precision precision = Precision::float32;
};

/// A trial's network, loss, order of rows and optimizer: all that decides its steps.
struct Recipe {
  NetworkSpec spec;
  Objective objective;
  Order order;
  OptimizerOptions optimizer;
  size_t tile_rows = 0;           ///< Above 0 for a reproducible run.
  bool weighs_validation = true;  ///< Whether validation sums also take the objective's weights.

  [[nodiscard]] MetricSums metric_sums(const TargetUnits& targets) const {
    return {spec, weighs_validation ? objective : Objective(objective.loss, objective.huber_delta),
            targets};
  }
  /// The errors that a row has: those of the outputs, and then those of the partials.
  [[nodiscard]] size_t residuals_per_row() const {
    return spec.outputs() + objective.partials.size();
  }
  /// The passes that a row takes in a step on batches.
  [[nodiscard]] size_t passes_per_row() const {
    return 1 + std::min(objective.distinct(&Partial::output).size(),
                        objective.distinct(&Partial::input).size());
  }
  [[nodiscard]] bool is_full_batch() const { return optimizer.type->is_full_batch(); }
  /// Whether the result is a moving average of the parameters.
  [[nodiscard]] bool averages() const { return optimizer.ema_decay > 0 && !is_full_batch(); }
  /// The work of a typical step, in float32 operations. One in float64 counts as two.
  [[nodiscard]] double step_flops() const;
  /// Whether the optimizer must see a whole gradient before it updates.
  [[nodiscard]] bool needs_total_gradient() const {
    return optimizer.type->is_layerwise() || (optimizer.clip_norm > 0 && !is_full_batch());
  }
  /// The slots of a batch that some consecutive ranks fill.
  [[nodiscard]] Range slots_of(Range ranks, size_t of) const;
};

/// How a trial is laid out on its ranks and threads. A worker is one thread of one rank. All of it
/// follows from rules, never from timing, because it decides the order of sums and so the last bits
/// of the result.
struct Deployment {
  Topology topology;
  Domains domains;  ///< With more than one, each has a copy of the parameters.
  Recipe recipe;
  size_t threads = 1;
  BackendKind backend_kind = BackendKind::automatic;
  Precision precision = Precision::float32;
  std::unique_ptr<Backend> backend;
  bool declined_bf16 = false;     ///< It was wanted, but would be slower or cannot be had.
  bool pooled = false;            ///< A node's workers form one `Pool`.
  bool crowded = false;           ///< Workers outnumber cores.
  bool short_of_sharing = false;  ///< Shared memory was wanted, but is too small.
  bool overlapped = false;  ///< Sums between nodes start while the gradient is still computed.
  bool staged = false;  ///< A node sums its gradients in levels, a cache-sized bucket at a time.

  [[nodiscard]] WorkerId worker_in_node(size_t thread) const {
    return {topology.node.rank() * threads + thread, topology.node.size() * threads};
  }
  /// The slots of a batch that a worker of this node fills. They are whole tiles.
  [[nodiscard]] Range slots_of(size_t worker_in_node) const;
  [[nodiscard]] Range tiles_of(size_t worker_in_node) const;
  /// How many ranks have a slot.
  [[nodiscard]] size_t busy_ranks() const;
};

/// The floats of data that a node has still to get, in shared memory.
using NodeFloats = std::function<size_t(const Topology&)>;

/// Collective. Throws an agreed `InputError` if the work does not fit in memory.
Deployment deploy(
    const Site& site, const EngineOptions& options, const Recipe& recipe,
    const NodeFloats& data_floats = [](const Topology&) { return 0; });

/// About what a host needs for all its copies of the parameters and the optimizer's state.
double network_floats(const Recipe& recipe, double replicas, double gradients, bool has_root);

/// The refusal of data that needs more bytes on a node than are free.
SettingError too_much_data(double needed, double usable);

/// The back end and the precision, for a batch that is shared by this many ranks.
std::pair<BackendKind, Precision> choose_kernels(const Recipe& recipe, const EngineOptions& options,
                                                 size_t ranks);

/// The neighbouring workers that add up their gradients first. So many share a cache on most
/// servers.
inline constexpr size_t group_workers = 8;

/// Below this many floats, a gradient fits in a core's cache, and a sum between nodes is mostly
/// latency.
inline constexpr size_t large_gradient_floats = size_t{1} << 18;

/// How many parts a large gradient is summed in.
size_t bucket_count(size_t floats);

/// Whether this many workers of a node would sum their own gradients in levels.
bool would_stage(const Recipe& recipe, size_t workers, size_t floats);

/// Whether this many workers of a node would form a `Pool`.
bool would_pool(const Recipe& recipe, BackendKind backend, size_t workers, size_t rows_each);

/// The rule behind `threads = "auto"`, for a rank that has `cores` to itself.
size_t useful_threads(const Recipe& recipe, BackendKind backend, size_t ranks, size_t cores);

}  // namespace mlptrain
