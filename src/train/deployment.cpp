#include "train/deployment.hpp"

#include <fmt/format.h>

#include <bit>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "parallel/agreement.hpp"
#include "parallel/node_memory.hpp"
#include "train/full_batch/needs.hpp"
#include "train/replica.hpp"

namespace mlptrain {
namespace {

// What a thread must have to repay two barriers and the trip of the weights from core to core: a
// vector of rows and some work. Partial gradients must make that trip too, unless threads pool.
constexpr size_t least_rows_per_thread = 16;
constexpr double least_flops_when_pooled = 1.5e6;
constexpr double least_flops_when_skipping = 3e6;  // Counted as if no zero were skipped.
constexpr double least_flops_when_summed = 6e6;
// A full-batch step wakes its threads several times.
constexpr double least_flops_in_full_batch = 2e7;
// With fewer rows, a second thread of a pool still shares the gradient and the update of a large
// network.
constexpr size_t least_parameters_per_thread = 100'000;

// Above this, the activations that a pool reads outweigh the gradients that it saves.
constexpr size_t most_pooled_rows = 2048;

// Copies of the training state on the root: the study's, the checkpoint's, and a file image that
// grows by doubling.
constexpr double root_copies = 4;

size_t grain_of(const Recipe& recipe) {
  return std::max<size_t>(1, recipe.tile_rows);
}

size_t rows_per_worker(const Recipe& recipe, size_t workers) {
  return share(recipe.order.batch_size, {0, workers}, grain_of(recipe)).size();
}

// What a pass is planned for. With tiles, it must not depend on the workers. With a full batch, it
// only validates.
Workload workload_for(const Recipe& recipe, size_t workers,
                      Precision precision = Precision::float32) {
  if (recipe.is_full_batch()) {
    return {recipe.spec, recipe.objective.loss, 64};
  }
  return {recipe.spec, recipe.objective,
          recipe.tile_rows > 0 ? recipe.tile_rows : rows_per_worker(recipe, workers), precision};
}

std::string shortage(double needed, double usable) {
  return fmt::format("needs about {} of memory, and {} is free", format_bytes(needed),
                     format_bytes(usable));
}

// An estimate, made before anything is planned: a back end may itself choke on an absurd size.
void check_memory(const Deployment& plan, const HostShare& host, size_t data_floats) {
  const Recipe& recipe = plan.recipe;
  const Topology& topology = plan.topology;
  const size_t all_workers = topology.world.size() * plan.threads;
  const auto workers = static_cast<double>(host.ranks * plan.threads);
  const auto replicas = static_cast<double>(divide_up(host.ranks, topology.node.size()));
  const auto rows = static_cast<double>(workload_for(recipe, all_workers).rows);
  const auto gradients = static_cast<double>(
      recipe.tile_rows > 0
          ? std::bit_width(divide_up(rows_per_worker(recipe, all_workers), recipe.tile_rows))
          : 1);
  const double network =
      network_floats(recipe, replicas, workers * gradients, topology.world.is_root());
  const auto predicted_rows = static_cast<double>(4 * prediction_rows(recipe.spec));
  const double units = workers * static_cast<double>(recipe.spec.units());
  const double batch = 3 * rows * units * static_cast<double>(recipe.passes_per_row());
  const double tables = replicas * static_cast<double>(data_floats);

  const FullBatchMemory full =
      recipe.is_full_batch() ? full_batch_memory(recipe) : FullBatchMemory{};
  const double needed = (network + batch + predicted_rows * units + tables) * sizeof(float) +
                        replicas * full.bytes(workers / replicas);
  const double usable = usable_memory();
  if (needed <= usable) {
    return;
  }
  if (2 * replicas * full.matrices > tables + network + batch) {
    throw SettingError("optimizer.name",
                       fmt::format("the matrix of {} for {} on {} {}", recipe.optimizer.type->title,
                                   count_of(recipe.spec.parameter_count(), "parameter"),
                                   count_of(recipe.order.rows, "row"), shortage(needed, usable)),
                       R"(Use the optimizer "soap" or "lbfgs", or a smaller network.)");
  }
  if (tables > network + batch) {
    throw too_much_data(needed, usable);
  }
  const bool blame_batch = batch > network && rows > predicted_rows;
  throw SettingError(
      blame_batch ? "train.batch_size" : "model.hidden",
      fmt::format("training {} on batches of {} {}",
                  count_of(recipe.spec.parameter_count(), "parameter"),
                  count_of(recipe.order.batch_size, "row"), shortage(needed, usable)),
      blame_batch ? "Use a smaller batch, or more nodes." : "Use narrower or fewer layers.");
}

void check_backend_for_partials(BackendKind kind) {
  if (kind != BackendKind::automatic && kind != BackendKind::fused) {
    throw SettingError("engine.backend", "only the fused back end trains on data.derivatives",
                       "Remove this key.");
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

void choose_exchange(Deployment& plan, bool wants_overlap) {
  const Recipe& recipe = plan.recipe;
  const size_t workers = plan.topology.largest_node * plan.threads;
  const size_t floats = plan.backend->packed_floats();
  plan.pooled = would_pool(recipe, plan.backend_kind, workers,
                           rows_per_worker(recipe, plan.topology.world.size() * plan.threads));
  plan.staged = !plan.pooled && would_stage(recipe, workers, floats);
  plan.overlapped = wants_overlap && plan.topology.nodes > 1 && !plan.pooled &&
                    recipe.tile_rows == 0 && floats >= large_gradient_floats;
  plan.domains = floats >= large_gradient_floats && !recipe.is_full_batch()
                     ? find_domains(plan.topology.node, plan.threads)
                     : Domains();
}

bool fits_shared_memory(const Deployment& plan, size_t data_floats) {
  const Topology& topology = plan.topology;
  const auto workers = static_cast<double>(plan.worker_in_node(0).count);
  const double bytes =
      static_cast<double>(Replica::floats_for(plan) + data_floats) * 4 +
      (plan.recipe.is_full_batch() ? full_batch_memory(plan.recipe).bytes(workers) : 0);
  return fits_in_shared_memory(topology.world, topology.node, bytes);
}

}  // namespace

double network_floats(const Recipe& recipe, double replicas, double gradients, bool has_root) {
  const auto parameters = static_cast<double>(recipe.spec.parameter_count());
  const double state = (recipe.averages() ? 2 : 1) * parameters +
                       static_cast<double>(recipe.optimizer.type->state_floats(recipe.spec));
  return replicas * state + gradients * parameters +
         (has_root ? parameters + root_copies * state : 0);
}

SettingError too_much_data(double needed, double usable) {
  return {"data.memory_budget", "a node's part of the data " + shortage(needed, usable),
          "Stream it under a smaller budget, or use more data.shards and nodes."};
}

std::pair<BackendKind, Precision> choose_kernels(const Recipe& recipe, const EngineOptions& options,
                                                 size_t ranks) {
  Workload workload = workload_for(recipe, ranks, options.precision);
  workload.precision = choose_precision(options.backend, workload);
  return {choose_backend(options.backend, workload), workload.precision};
}

// Only the last bucket has no computation to hide behind, and a group's must fit in its cache.
size_t bucket_count(size_t floats) {
  return std::max<size_t>(8, floats >> 17);
}

bool would_stage(const Recipe& recipe, size_t workers, size_t floats) {
  return recipe.tile_rows == 0 && !recipe.is_full_batch() && workers > group_workers &&
         floats >= large_gradient_floats;
}

bool would_pool(const Recipe& recipe, BackendKind backend, size_t workers, size_t rows_each) {
  return backend == BackendKind::fused && recipe.tile_rows == 0 && !recipe.is_full_batch() &&
         workers > 1 && workers * rows_each <= most_pooled_rows;
}

size_t useful_threads(const Recipe& recipe, BackendKind backend, size_t ranks, size_t cores) {
  if (recipe.is_full_batch()) {
    const double by_work =
        recipe.step_flops() / least_flops_in_full_batch / static_cast<double>(ranks);
    return std::clamp<size_t>(static_cast<size_t>(std::min(by_work, 1e6)), 1, cores);
  }
  const bool pools = backend == BackendKind::fused && recipe.tile_rows == 0;
  const size_t rows = rows_per_worker(recipe, ranks);
  const double flops =
      static_cast<double>(rows * recipe.passes_per_row()) * recipe.spec.flops_per_row() +
      recipe.optimizer.type->update_flops(recipe.spec) / static_cast<double>(ranks);
  const bool skips = !workload_for(recipe, ranks).keeps_slopes();
  const double by_work = flops / (!pools  ? least_flops_when_summed
                                  : skips ? least_flops_when_skipping
                                          : least_flops_when_pooled);
  size_t threads = std::min(rows / std::max(least_rows_per_thread, recipe.tile_rows),
                            static_cast<size_t>(std::min(by_work, 1e6)));
  if (pools && ranks == 1 && threads < 2) {
    threads = recipe.spec.parameter_count() >= 2 * least_parameters_per_thread ? 2 : 1;
  }
  return std::clamp<size_t>(threads, 1, cores);
}

double Recipe::step_flops() const {
  return is_full_batch()
             ? 2 * full_batch_work(*this).total()
             : static_cast<double>(order.batch_size * passes_per_row()) * spec.flops_per_row() +
                   optimizer.type->update_flops(spec);
}

Range Recipe::slots_of(Range ranks, size_t of) const {
  return {share(order.batch_size, {ranks.begin, of}, grain_of(*this)).begin,
          share(order.batch_size, {ranks.end - 1, of}, grain_of(*this)).end};
}

Range Deployment::slots_of(size_t worker_in_node) const {
  const size_t rank = topology.node_ranks.begin + worker_in_node / threads;
  return share(recipe.slots_of({rank, rank + 1}, topology.world.size()),
               {worker_in_node % threads, threads}, grain_of(recipe));
}

Range Deployment::tiles_of(size_t worker_in_node) const {
  const Range slots = slots_of(worker_in_node);
  return {divide_up(slots.begin, recipe.tile_rows), divide_up(slots.end, recipe.tile_rows)};
}

size_t Deployment::busy_ranks() const {
  return std::min(topology.world.size(), divide_up(recipe.order.batch_size, grain_of(recipe)));
}

Deployment deploy(const Site& site, const EngineOptions& options, const Recipe& recipe,
                  const NodeFloats& data_floats) {
  const Communicator& world = site.world;
  if (recipe.is_full_batch()) {
    together(world, [&] { check_full_batch(recipe); });
  } else if (!recipe.objective.partials.empty()) {
    together(world, [&] { check_backend_for_partials(options.backend); });
  }
  Deployment plan;
  plan.recipe = recipe;
  std::tie(plan.backend_kind, plan.precision) = choose_kernels(recipe, options, world.size());
  plan.declined_bf16 = plan.precision != options.precision;
  plan.threads = options.threads > 0
                     ? options.threads
                     : useful_threads(recipe, plan.backend_kind, world.size(), site.share.cores);
  plan.crowded = static_cast<double>(site.share.ranks * plan.threads) > site.share.host_cores;

  const auto arrange = [&](const Communicator& node) {
    plan.topology = make_topology(world, node);
    together(world, [&] {
      if (site.host.is_root()) {
        check_memory(plan, site.share, data_floats(plan.topology));
      }
    });
  };
  arrange(site.node(options.shared_memory));
  together(world, [&] {
    plan.backend = make_backend(plan.backend_kind,
                                workload_for(recipe, world.size() * plan.threads, plan.precision));
  });
  check_same_kernels(world, *plan.backend);

  choose_exchange(plan, options.overlap);
  if (!fits_shared_memory(plan, data_floats(plan.topology))) {
    arrange(Communicator());
    choose_exchange(plan, options.overlap);
    plan.short_of_sharing = true;
  }
  return plan;
}

}  // namespace mlptrain
