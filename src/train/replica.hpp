#pragma once

#include "kernels/simd/update.hpp"
#include "parallel/node_memory.hpp"
#include "train/deployment.hpp"
#include "train/state.hpp"

namespace mlptrain {

/// A node's copy of the network and its moments, packed, with what its workers exchange through.
class Replica {
 public:
  /// Collective.
  explicit Replica(const Deployment& deployment);
  static size_t floats_for(const Deployment& deployment);

  /// Collective: every node takes the root's arrays.
  void restore(const TrainingState& state);
  /// Local, between steps: one array of the state, in plain order.
  [[nodiscard]] std::vector<float> unpacked(const float* packed) const;

  [[nodiscard]] simd::UpdateState state() const;
  [[nodiscard]] float* barrier() const { return memory_.data() + parts_.barrier; }
  [[nodiscard]] float* pool() const { return memory_.data() + parts_.pool; }

  /// Partial gradients, one for each pool, lone worker or subtree of tiles. The total ends up in
  /// the first. There are none where one pool is the whole run, and Adam can take the gradient in
  /// pieces.
  [[nodiscard]] size_t gradient_count() const { return parts_.gradient_count; }
  [[nodiscard]] float* gradient(size_t index) const;
  /// Room for the sums of squares of LAMB and clipping, two for each cache line of parameters at
  /// most.
  [[nodiscard]] float* norms() const { return memory_.data() + parts_.norms; }
  [[nodiscard]] size_t stride() const { return parts_.stride; }

 private:
  struct Parts {
    explicit Parts(const Deployment& deployment);

    size_t stride;  // between arrays that are laid out like the parameters
    size_t state_arrays;
    size_t gradient_count;
    size_t barrier;
    size_t state;
    size_t gradients;
    size_t norms;
    size_t pool;
    size_t floats;
  };

  const Deployment& deployment_;
  Parts parts_;
  NodeMemory memory_;
};

}  // namespace mlptrain
