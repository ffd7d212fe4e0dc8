#include "dataset/shard_loader.hpp"

#include <fmt/format.h>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

NodePart part_within_budget(const Recipe& recipe, const Topology& topology, const Catalog& catalog,
                            double budget) {
  const NodePart part(recipe, topology, catalog, budget);
  together(topology.world, [&] {
    const auto bytes = static_cast<double>(part.floats * sizeof(float));
    if (budget > 0 && bytes > budget) {
      throw SettingError(
          "data.memory_budget",
          fmt::format("a node needs {} for {} and {}, which is more than {}", format_bytes(bytes),
                      count_of(part.training_rows, "training row"),
                      count_of(part.validation.size(), "validation row"), format_bytes(budget)),
          recipe.is_full_batch()
              ? R"(A full batch cannot be streamed. Raise it, use more data.shards and nodes, or the optimizer "soap".)"
              : "Raise it, or lower data.shuffle_window, validation.max_rows or the batch.");
    }
  });
  return part;
}

}  // namespace

NodePart::NodePart(const Recipe& recipe, const Topology& topology, const Catalog& catalog,
                   double budget)
    : slots(recipe.slots_of(topology.node_ranks, topology.world.size())),
      shards(recipe.order.shards_of(slots)) {
  const Order& order = recipe.order;
  const auto held_by = [&](size_t rank) {
    return share(catalog.validation.size(), {rank, topology.world.size()});
  };
  validation = {held_by(topology.node_ranks.begin).begin, held_by(topology.node_ranks.end - 1).end};
  const size_t width = catalog.storage.size();
  const size_t whole = shards.size() == 0
                           ? 0
                           : order.rows_of(shards.end - 1).end - order.rows_of(shards.begin).begin;
  const size_t two_windows = 2 * shards.size() * order.window_rows();
  streamed = budget > 0 &&
             static_cast<double>((whole + validation.size()) * width * sizeof(float)) > budget &&
             two_windows < whole;
  training_rows = streamed ? two_windows : whole;
  floats = (training_rows + validation.size()) * width;
}

ShardLoader::ShardLoader(const Recipe& recipe, const Topology& topology, const Config& config,
                         const Catalog& catalog, std::mutex& hdf5)
    : recipe_(recipe),
      topology_(topology),
      config_(config),
      catalog_(catalog),
      part_(part_within_budget(recipe, topology, catalog, config.data.memory_budget)),
      any_streamed_(topology.world.max(part_.streamed ? 1 : 0) == 1),
      memory_(topology.node, part_.floats),
      reader_(config, catalog, hdf5) {
  training_ = {table().slice({0, part_.training_rows}), part_.shards, part_.streamed};
  const Range mine = share(catalog.validation.size(), topology.id());
  const size_t first = part_.training_rows + mine.begin - part_.validation.begin;
  validation_ = table().slice({first, first + mine.size()});
}

ShardLoader::~ShardLoader() {
  closing_ = true;
}

TableView ShardLoader::table() const {
  return {memory_.data(), part_.training_rows + part_.validation.size(), catalog_.storage.size()};
}

void ShardLoader::load(Scalings& scalings) {
  const size_t width = table().width;
  const bool reads = topology_.node.is_root();
  if (reads) {
    topology_.across.broadcast(scalings);
  }
  const bool fits = scalings.inputs.size() == 0;
  const bool sums_needed = reads && fits && config_.data.scale != Scale::none;
  ColumnSums sums(sums_needed ? recipe_.order.shards : 0, width);
  together(topology_.world, [&] {
    if (reads) {
      if (part_.streamed) {  // Page faults are then part of loading, and not of the first steps.
        std::fill_n(memory_.data(), part_.floats, 0.0F);
      }
      read_shards(sums_needed ? &sums : nullptr);
      reader_.visit(catalog_.validation, part_.validation, table().row(part_.training_rows),
                    [](TableView, size_t) {});
    }
  });
  if (reads) {
    if (fits) {
      topology_.across.sum(sums.sums());
      scalings = fit_scalings(sums, config_, catalog_);
    }
    scaler_.emplace(scalings.inputs, scalings.targets, catalog_.storage,
                    catalog_.schema.encoded_partials());
    (*scaler_)(table().slice({part_.streamed ? part_.training_rows : 0, table().rows}));
  }
  topology_.node.broadcast(scalings.targets);  // Each rank scores its own validation rows.
  topology_.node.barrier();
}

void ShardLoader::read_shards(ColumnSums* sums) {
  const Order& order = recipe_.order;
  for (size_t shard = part_.shards.begin; shard < part_.shards.end; ++shard) {
    // A shard that several nodes draw on is summed by the first of them.
    const bool adds = sums != nullptr && shard * order.slots_per_shard() >= part_.slots.begin;
    const Range rows = order.rows_of(shard);
    reader_.visit(catalog_.training, adds || !part_.streamed ? rows : Range{},
                  part_.streamed ? nullptr : training_.start(order, shard, {}),
                  [&](TableView block, size_t first) {
                    if (adds) {
                      sums->add(shard, block, first == rows.begin);
                    }
                  });
  }
}

size_t ShardLoader::prepare(size_t step) {
  if (!any_streamed_) {
    return SIZE_MAX;
  }
  const Order::Window window = recipe_.order.window_at(step);
  if (std::exchange(ready_serial_, window.serial) != window.serial) {
    together(topology_.world, [&] {
      if (topology_.node.is_root() && part_.streamed) {
        next_window_.valid() ? next_window_.get() : read_window(window);
        // Every rank has left the window before this one, whose memory the next one takes.
        next_window_ = std::async(std::launch::async, &ShardLoader::read_window, this,
                                  recipe_.order.window_at(window.steps.end));
      }
    });
  }
  return window.steps.end;
}

void ShardLoader::read_window(const Order::Window& window) {
  const Order& order = recipe_.order;
  const size_t width = table().width;
  for (size_t shard = part_.shards.begin; shard < part_.shards.end; ++shard) {
    ShardOrder blocks(order, shard);
    blocks.enter(window);
    float* out = training_.start(order, shard, window);
    for (size_t index = 0; index < blocks.rows_in_window() && !closing_;
         index += order.block_rows()) {
      const size_t first = order.rows_of(shard).begin + blocks.row(index);
      const size_t count = std::min(order.block_rows(), blocks.rows_in_window() - index);
      reader_.visit(catalog_.training, {first, first + count}, out + index * width,
                    [&](TableView block, size_t) { (*scaler_)(block); });
    }
  }
}

}  // namespace mlptrain
