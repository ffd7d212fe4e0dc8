#include "train/deployment.hpp"

#include <fmt/format.h>

#include "base/machine.hpp"
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "parallel/agreement.hpp"
#include "parallel/node_memory.hpp"
#include "train/replica.hpp"

namespace mlptrain {
namespace {

// What a thread must have to repay two barriers and the trip of the weights from core to core: a
// vector of rows and some work. Partial gradients must make that trip too, unless threads pool.
constexpr size_t least_rows_per_thread = 16;
constexpr double least_flops_when_pooled = 1.5e6;
constexpr double least_flops_when_summed = 6e6;
// With fewer rows, a second thread of a pool still shares the gradient and the update of a large
// network.
constexpr size_t least_parameters_per_thread = 100'000;

// Above this, the activations that a pool reads outweigh the gradients that it saves.
constexpr size_t most_pooled_rows = 2048;

// Copies of the parameters in float32, beside each worker's gradient: the replica with its moments,
// and on the root the model, a snapshot and a file image that grows by doubling.
constexpr double replica_copies = 3;
constexpr double root_copies = 10;

size_t rows_per_worker(const Demand& demand, size_t workers) {
  return divide_up(demand.batch_size, workers);
}

// An estimate, made before anything is planned: a back end may itself choke on an absurd shape.
void check_memory(const Demand& demand, const Deployment& plan, const HostShare& host) {
  const Topology& topology = plan.topology;
  const auto workers = static_cast<double>(host.ranks * plan.threads);
  const auto replicas = static_cast<double>(divide_up(host.ranks, topology.node.size()));
  const auto rows = static_cast<double>(rows_per_worker(demand, plan.seat_in_world(0).count));
  const double copies =
      replicas * replica_copies + workers + (topology.world.is_root() ? root_copies : 0);
  const double network = copies * static_cast<double>(demand.shape.parameter_count());
  constexpr double prediction_rows = 256;
  const double units = workers * static_cast<double>(demand.shape.units());
  const double batch = 3 * rows * units;
  const double tables =
      (replicas - (topology.world.is_root() ? 1 : 0)) * static_cast<double>(demand.table_floats);

  const double needed = (network + batch + prediction_rows * units + tables) * sizeof(float);
  const double usable = usable_memory();
  if (needed > usable) {
    const bool blame_batch = batch > network && rows > prediction_rows;
    throw SettingError(
        blame_batch ? "train.batch_size" : "model.hidden",
        fmt::format("training {} on batches of {} needs about {} of memory, and {} is free",
                    count_of(demand.shape.parameter_count(), "parameter"),
                    count_of(demand.batch_size, "row"), format_bytes(needed), format_bytes(usable)),
        blame_batch ? "Use a smaller batch, or more nodes." : "Use narrower or fewer layers.");
  }
}

// Ranks add up packed gradients, so all must pack alike.
void check_same_kernels(const Communicator& world, const Backend& backend) {
  const std::string mine =
      fmt::format("{} ({}, {} floats)", backend.name(), backend.kernels(), backend.packed_floats());
  std::string roots = mine;
  world.broadcast(roots);
  together(world, [&] {
    if (mine != roots) {
      throw SettingError("engine.backend",
                         fmt::format("this rank would run {}, but rank 0 {}", mine, roots),
                         "Run on nodes of one CPU family.");
    }
  });
}

bool can_pool(const Deployment& plan, const Demand& demand) {
  const size_t workers = plan.topology.largest_node * plan.threads;
  const size_t rows = workers * rows_per_worker(demand, plan.seat_in_world(0).count);
  return plan.backend->pool_floats() > 0 && workers > 1 && rows <= most_pooled_rows;
}

bool fits_shared_memory(const Deployment& plan, const Demand& demand) {
  const Topology& topology = plan.topology;
  const double bytes = static_cast<double>(Replica::floats_for(plan) + demand.table_floats) * 4;
  constexpr double room_for_mpi = 0.8;  // Its own messages pass through the same file system.
  const bool fits = topology.node.size() == 1 || !topology.node.is_root() ||
                    bytes < room_for_mpi * shareable_bytes();
  return topology.world.min(fits ? 1 : 0) == 1;
}

}  // namespace

size_t useful_threads(const Demand& demand, BackendKind backend, size_t ranks, size_t cores) {
  const bool pools = backend == BackendKind::fused;
  const size_t rows = rows_per_worker(demand, ranks);
  const double flops = static_cast<double>(rows) * demand.shape.flops_per_row();
  const double by_work = flops / (pools ? least_flops_when_pooled : least_flops_when_summed);
  size_t threads =
      std::min(rows / least_rows_per_thread, static_cast<size_t>(std::min(by_work, 1e6)));
  if (pools && ranks == 1 && threads < 2) {
    threads = demand.shape.parameter_count() >= 2 * least_parameters_per_thread ? 2 : 1;
  }
  return std::clamp<size_t>(threads, 1, cores);
}

Deployment deploy(const Communicator& world, const Communicator& host, const EngineOptions& options,
                  const Demand& demand) {
  const HostShare share = share_host(world, host);
  Deployment plan;
  plan.backend_kind = choose_backend(
      options.backend, {demand.shape, demand.loss, rows_per_worker(demand, world.size())});
  plan.threads = options.threads > 0
                     ? options.threads
                     : useful_threads(demand, plan.backend_kind, world.size(), share.cores);
  plan.crowded = static_cast<double>(share.ranks * plan.threads) > share.host_cores;

  const auto arrange = [&](const Communicator& node) {
    plan.topology = make_topology(world, node);
    together(world, [&] {
      if (host.is_root()) {
        check_memory(demand, plan, share);
      }
    });
  };
  arrange(options.shared_memory ? host : Communicator());
  together(world, [&] {
    const size_t rows = rows_per_worker(demand, world.size() * plan.threads);
    plan.backend = make_backend(plan.backend_kind, {demand.shape, demand.loss, rows});
  });
  check_same_kernels(world, *plan.backend);

  plan.pooled = can_pool(plan, demand);
  if (!fits_shared_memory(plan, demand)) {
    arrange(Communicator());
    plan.pooled = can_pool(plan, demand);
    plan.short_of_sharing = true;
  }
  return plan;
}

}  // namespace mlptrain
