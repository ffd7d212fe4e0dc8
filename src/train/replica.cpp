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

size_t count_gradients(const Deployment& deployment) {
  const size_t workers = deployment.seat_in_node(0).count;
  if (deployment.demand.tile_rows > 0) {
    size_t buffers = 0;
    for (size_t worker = 0; worker < workers; ++worker) {
      buffers += FoldPlan(deployment.tiles_of(worker)).buffers;
    }
    return std::max<size_t>(1, buffers);
  }
  const size_t pools = deployment.pooled ? 1 : workers;
  return pools == 1 && deployment.topology.nodes == 1 && !deployment.demand.needs_norms ? 0 : pools;
}

}  // namespace

Replica::Parts::Parts(const Deployment& deployment)
    : stride(staggered(deployment.backend->packed_floats())),
      gradient_count(count_gradients(deployment)) {
  const size_t workers = deployment.seat_in_node(0).count;
  Carver memory;
  barrier = memory.take(Barrier::floats_for(workers));
  state = memory.take(3 * stride);
  gradients = memory.take(gradient_count * stride);
  norms = memory.take(deployment.demand.needs_norms ? 2 * stride / line_floats : 0);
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

simd::AdamState Replica::adam_state() const {
  float* first = memory_.data() + parts_.state;
  return {first, first + stride(), first + 2 * stride()};
}

float* Replica::gradient(size_t index) const {
  return memory_.data() + parts_.gradients + index * stride();
}

void Replica::restore(const TrainingState& state) {
  const Topology& topology = deployment_.topology;
  const Backend& backend = *deployment_.backend;
  const simd::AdamState packed = adam_state();
  on_root(topology.world, [&] {
    backend.pack(state.parameters, packed.parameters);
    if (!state.first_moments.empty()) {
      backend.pack(state.first_moments, packed.first_moments);
      backend.pack(state.second_moments, packed.second_moments);
    }
  });
  if (topology.node.is_root()) {
    topology.across.broadcast_bytes(
        std::as_writable_bytes(std::span(packed.parameters, 3 * stride())));
  }
  topology.node.barrier();
}

void Replica::snapshot(TrainingState& state, size_t parameter_count) const {
  const auto unpack = [&](const float* packed, std::vector<float>& plain) {
    plain.resize(parameter_count);
    deployment_.backend->unpack(packed, plain);
  };
  const simd::AdamState packed = adam_state();
  unpack(packed.parameters, state.parameters);
  unpack(packed.first_moments, state.first_moments);
  unpack(packed.second_moments, state.second_moments);
}

}  // namespace mlptrain
