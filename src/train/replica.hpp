#pragma once

#include "mlptrain/error.hpp"
#include "parallel/node_memory.hpp"
#include "train/deployment.hpp"
#include "train/state.hpp"

namespace mlptrain {

/// A node's shared copy of the parameters and the optimizer's state, in the back end's packed
/// order, with the buffers that the node's workers exchange gradients through.
class Replica {
 public:
  /// Collective. Before any other use, every worker must `claim` its parts, and the ranks must
  /// meet.
  explicit Replica(const Deployment& deployment);
  /// Zeroes what this worker will write, which places it in the worker's NUMA domain.
  void claim(WorkerId worker) const;
  static size_t floats_for(const Deployment& deployment) { return Layout(deployment).floats; }

  /// Collective: every node takes the root's parameters, and those of its arrays that are given.
  void restore(const TrainingState& state);
  /// These two are local, between steps, and give plain order.
  [[nodiscard]] std::vector<float> parameters() const { return unpacked(packed_result()); }
  [[nodiscard]] NamedArrays<float> optimizer_state() const;

  [[nodiscard]] float* packed_parameters() const { return at(layout_.parameters); }
  /// What a worker trains on: the same or, on a node of several NUMA domains, its domain's copy.
  [[nodiscard]] float* nearest_parameters(size_t worker) const;
  /// Each worker brings its slice of that copy up to date.
  void refresh_copy(WorkerId worker) const;
  /// What is validated and saved: their moving average if there is one, and else the same.
  [[nodiscard]] float* packed_result() const { return at(layout_.average); }
  /// Each worker takes its slice of this step's new parameters into the average.
  void update_average(size_t step, WorkerId worker) const;
  /// The parameters and the optimizer's arrays, with zeros between them.
  [[nodiscard]] std::span<float> all_state() const {
    return {packed_parameters(), layout_.state_end - layout_.parameters};
  }
  [[nodiscard]] OptimizerContext optimizer_context() const;
  [[nodiscard]] float* barrier() const { return at(layout_.barrier); }
  [[nodiscard]] float* pool() const { return at(layout_.pool); }
  [[nodiscard]] float* chunk_sums() const { return at(layout_.chunk_sums); }

  /// Partial gradients, one for each pool, group, lone worker or subtree of tiles. The total ends
  /// up in the first. There are none where one pool has all rows, and the optimizer is elementwise.
  [[nodiscard]] size_t gradient_count() const { return layout_.gradient_count; }
  [[nodiscard]] float* gradient(size_t index) const {
    return at(layout_.gradients + index * stride());
  }
  [[nodiscard]] size_t stride() const { return layout_.stride; }

  /// Where a worker writes its gradient for the current bucket, if the sum is staged.
  [[nodiscard]] float* bucket(size_t worker) const {
    return at(layout_.buckets + worker * bucket_stride());
  }
  [[nodiscard]] size_t bucket_stride() const { return layout_.bucket_stride; }

 private:
  // Offsets in the node's memory.
  struct Layout {
    explicit Layout(const Deployment& deployment);

    size_t stride;  // between arrays that are laid out like the parameters
    size_t bucket_stride;
    size_t gradient_count;
    std::vector<std::pair<StateArray, size_t>> state;
    size_t barrier;
    size_t parameters;
    size_t average;
    size_t is_weight;
    size_t state_end;
    size_t copies;
    size_t gradients;
    size_t buckets;
    size_t chunk_sums;
    size_t pool;
    size_t floats;
  };

  [[nodiscard]] float* at(size_t offset) const { return memory_.data() + offset; }
  [[nodiscard]] std::vector<float> unpacked(const float* packed) const;

  const Deployment& deployment_;
  Layout layout_;
  NodeMemory memory_;
};

/// The array's saved values, or null. Throws if they are not as many as the network needs.
template <class T>
const std::vector<T>* find_saved(const NamedArrays<T>& saved, const StateArray& array,
                                 const NetworkSpec& spec) {
  const auto found = saved.find(array.name);
  if (found != saved.end() && found->second.size() != array.values(spec)) {
    throw InputError("the checkpoint", "its " + array.name + " belong to another network",
                     "Move it away, or start again with --fresh.");
  }
  return found != saved.end() ? &found->second : nullptr;
}

}  // namespace mlptrain
