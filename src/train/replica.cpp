#include "train/replica.hpp"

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

std::vector<float> ones_for_weights(const NetworkSpec& spec) {
  std::vector<float> values(spec.parameter_count());
  for (const Layer& layer : spec.layers()) {
    std::fill_n(&values[layer.weights_at], layer.weight_count(), 1.0F);
  }
  return values;
}

size_t count_gradients(const Deployment& deployment) {
  const size_t workers = deployment.worker_in_node(0).count;
  if (deployment.demand.tile_rows > 0) {
    size_t buffers = 0;
    for (size_t worker = 0; worker < workers; ++worker) {
      buffers += FoldPlan(deployment.tiles_of(worker)).buffers;
    }
    return std::max<size_t>(1, buffers);
  }
  const size_t pools = deployment.pooled ? 1 : workers;
  return pools == 1 && deployment.topology.nodes == 1 && !deployment.demand.needs_norms() ? 0
                                                                                          : pools;
}

}  // namespace

Replica::Parts::Parts(const Deployment& deployment)
    : stride(staggered(deployment.backend->packed_floats())),
      state_arrays(deployment.demand.optimizer.l2 > 0 ? 4 : 3),
      gradient_count(count_gradients(deployment)) {
  const size_t workers = deployment.worker_in_node(0).count;
  LayoutBuilder memory;
  barrier = memory.take(Barrier::floats_for(workers));
  state = memory.take(state_arrays * stride);
  gradients = memory.take(gradient_count * stride);
  norms = memory.take(deployment.demand.needs_norms() ? 2 * stride / line_floats : 0);
  pool = memory.take(deployment.pooled ? workers * deployment.backend->pool_floats() : 0);
  floats = memory.size();
}

Replica::Replica(const Deployment& deployment)
    : deployment_(deployment),
      parts_(deployment),
      memory_(deployment.topology.node, parts_.floats) {}

size_t Replica::floats_for(const Deployment& deployment) {
  return Parts(deployment).floats;
}

simd::UpdateState Replica::state() const {
  float* first = memory_.data() + parts_.state;
  return {first, first + stride(), first + 2 * stride(),
          parts_.state_arrays == 4 ? first + 3 * stride() : first};
}

float* Replica::gradient(size_t index) const {
  return memory_.data() + parts_.gradients + index * stride();
}

void Replica::restore(const TrainingState& state) {
  const Topology& topology = deployment_.topology;
  const Backend& backend = *deployment_.backend;
  const simd::UpdateState packed = this->state();
  on_root(topology.world, [&] {
    backend.pack(state.parameters, packed.parameters);
    if (!state.first_moments.empty()) {
      backend.pack(state.first_moments, packed.first_moments);
      backend.pack(state.second_moments, packed.second_moments);
    }
    if (parts_.state_arrays == 4) {
      backend.pack(ones_for_weights(deployment_.demand.spec), packed.is_weight);
    }
  });
  if (topology.node.is_root()) {
    topology.across.broadcast_bytes(
        std::as_writable_bytes(std::span(packed.parameters, parts_.state_arrays * stride())));
  }
  topology.node.barrier();
}

std::vector<float> Replica::unpacked(const float* packed) const {
  std::vector<float> plain(deployment_.demand.spec.parameter_count());
  deployment_.backend->unpack(packed, plain);
  return plain;
}

}  // namespace mlptrain
