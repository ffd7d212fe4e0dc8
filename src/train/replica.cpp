#include "train/replica.hpp"

#include "kernels/simd/arrays.hpp"
#include "parallel/agreement.hpp"
#include "parallel/barrier.hpp"
#include "train/sum_tree.hpp"

namespace mlptrain {
namespace {

constexpr size_t page_floats = 1024;

// Arrays that are walked together start a few lines apart within a page. At equal offsets they
// would compete for cache sets, and each load would wait on a store that only looks related.
size_t staggered(size_t floats) {
  return round_up(floats, page_floats) + 21 * line_floats;
}

// With a moving average, that is what a checkpoint calls the parameters, and this is the others.
const StateArray unaveraged{"unaveraged_parameters"};

size_t count_gradients(const Deployment& deployment) {
  const size_t workers = deployment.worker_in_node(0).count;
  if (deployment.recipe.is_full_batch()) {
    return 0;
  }
  if (deployment.recipe.tile_rows > 0) {
    size_t buffers = 0;
    for (size_t worker = 0; worker < workers; ++worker) {
      buffers += FoldPlan(deployment.tiles_of(worker)).buffers;
    }
    return std::max<size_t>(1, buffers);
  }
  if (deployment.staged) {
    return divide_up(workers, group_workers);
  }
  const size_t pools = deployment.pooled ? 1 : workers;
  return pools == 1 && deployment.topology.nodes == 1 && !deployment.recipe.needs_total_gradient()
             ? 0
             : pools;
}

// A bucket ends with the range that fills it.
size_t longest_bucket(const Backend& backend) {
  const size_t floats = backend.packed_floats();
  return divide_up(floats, bucket_count(floats)) + backend.longest_range();
}

}  // namespace

Replica::Layout::Layout(const Deployment& deployment)
    : stride(staggered(deployment.backend->packed_floats())),
      bucket_stride(deployment.staged ? staggered(longest_bucket(*deployment.backend)) : 0),
      gradient_count(count_gradients(deployment)) {
  const Recipe& recipe = deployment.recipe;
  const OptimizerType& optimizer = *recipe.optimizer.type;
  const size_t workers = deployment.worker_in_node(0).count;
  LayoutBuilder memory;
  barrier = memory.take(Barrier::floats_for(workers));
  parameters = memory.take(stride);
  if (!optimizer.is_full_batch()) {
    for (const StateArray& array : optimizer.state(recipe.spec)) {
      state.emplace_back(array, memory.take(array.size > 0 ? array.size : stride));
    }
  }
  average = recipe.averages() ? memory.take(stride) : parameters;
  is_weight = recipe.optimizer.l2 > 0 ? memory.take(stride) : parameters;
  state_end = memory.size();
  copies = memory.take(deployment.domains.count() > 1 ? deployment.domains.count() * stride : 0);
  gradients = memory.take(gradient_count * stride);
  buckets = memory.take(workers * bucket_stride);
  chunk_sums = memory.take(recipe.needs_total_gradient() ? 2 * stride / line_floats : 0);
  pool = memory.take(deployment.pooled ? workers * deployment.backend->pool_floats() : 0);
  floats = memory.size();
}

Replica::Replica(const Deployment& deployment)
    : deployment_(deployment),
      layout_(deployment),
      memory_(deployment.topology.node, layout_.floats, NodeMemory::Untouched()) {}

void Replica::claim(WorkerId worker) const {
  const auto zero = [&](Range range, WorkerId id) {
    const Range mine = share(range, id, line_floats);
    std::fill(at(mine.begin), at(mine.end), 0.0F);
  };
  zero({0, layout_.parameters}, worker);
  for (size_t array = layout_.parameters; array < layout_.state_end; array += stride()) {
    zero({array, std::min(layout_.state_end, array + stride())}, worker);
  }
  if (const Domains& domains = deployment_.domains; domains.count() > 1) {
    const size_t copy = layout_.copies + domains.index_of(worker.index) * stride();
    zero({copy, copy + stride()}, domains.within_domain(worker));
  }
  // These lie in the order of the workers that write them.
  zero({layout_.gradients, layout_.buckets}, worker);
  zero({layout_.buckets, layout_.chunk_sums}, worker);
  zero({layout_.chunk_sums, layout_.pool}, worker);
  // Each pass zeroes its own part of the pool.
}

float* Replica::nearest_parameters(size_t worker) const {
  const Domains& domains = deployment_.domains;
  return domains.count() > 1 ? at(layout_.copies + domains.index_of(worker) * stride())
                             : packed_parameters();
}

void Replica::refresh_copy(WorkerId worker) const {
  const Range slice = share(deployment_.backend->packed_floats(),
                            deployment_.domains.within_domain(worker), line_floats);
  std::copy_n(packed_parameters() + slice.begin, slice.size(),
              nearest_parameters(worker.index) + slice.begin);
}

OptimizerContext Replica::optimizer_context() const {
  OptimizerContext context{
      deployment_.recipe.optimizer, packed_parameters(), {}, at(layout_.is_weight)};
  for (const auto& [array, offset] : layout_.state) {
    context.state.push_back(at(offset));
  }
  return context;
}

void Replica::restore(const TrainingState& state) {
  const Topology& topology = deployment_.topology;
  const Backend& backend = *deployment_.backend;
  const NetworkSpec& spec = deployment_.recipe.spec;
  on_root(topology.world, [&] {
    backend.pack(state.parameters, packed_result());
    if (deployment_.recipe.averages()) {
      const std::vector<float>* saved = find_saved(state.optimizer, unaveraged, spec);
      backend.pack(saved != nullptr ? *saved : state.parameters, packed_parameters());
    }
    for (const auto& [array, offset] : layout_.state) {
      const std::vector<float>* saved = find_saved(state.optimizer, array, spec);
      if (saved != nullptr && array.size == StateArray::like_parameters) {
        backend.pack(*saved, at(offset));
      } else if (saved != nullptr) {
        std::ranges::copy(*saved, at(offset));
      }
    }
    if (layout_.is_weight != layout_.parameters) {
      backend.pack(spec.ones_for_weights(), at(layout_.is_weight));
    }
  });
  if (topology.node.is_root()) {
    topology.across.broadcast_bytes(std::as_writable_bytes(all_state()));
  }
  topology.node.barrier();
}

NamedArrays<float> Replica::optimizer_state() const {
  NamedArrays<float> arrays;
  for (const auto& [array, offset] : layout_.state) {
    if (array.is_saved) {
      arrays[array.name] = array.size == StateArray::like_parameters
                               ? unpacked(at(offset))
                               : std::vector(at(offset), at(offset + array.size));
    }
  }
  if (deployment_.recipe.averages()) {
    arrays[unaveraged.name] = unpacked(packed_parameters());
  }
  return arrays;
}

// The gain corrects the bias of starting from nothing, so that step 0 replaces the average.
void Replica::update_average(size_t step, WorkerId worker) const {
  const double decay = deployment_.recipe.optimizer.ema_decay;
  const auto gain = static_cast<float>((1 - decay) / (1 - std::pow(decay, step + 1)));
  const Range slice = share(deployment_.backend->packed_floats(), worker, line_floats);
  simd::move_towards(packed_parameters() + slice.begin, gain,
                     {packed_result() + slice.begin, slice.size()});
}

std::vector<float> Replica::unpacked(const float* packed) const {
  std::vector<float> plain(deployment_.recipe.spec.parameter_count());
  deployment_.backend->unpack(packed, plain);
  return plain;
}

}  // namespace mlptrain
