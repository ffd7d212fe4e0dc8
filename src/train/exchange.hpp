#pragma once

#include <memory>

#include "base/clock.hpp"
#include "parallel/barrier.hpp"
#include "train/updater.hpp"

namespace mlptrain {

/// What an exchange is made from.
struct ExchangeContext {
  const Deployment& deployment;
  const Replica& replica;
  size_t thread;
  Barrier barrier;
  /// For tiles: where each node's ranks end, as `Topology::node_ranks` counts them.
  const std::vector<size_t>& node_ends;

  /// The part of a range that this worker updates.
  [[nodiscard]] Range slice_of(Range range) const {
    return share(range, deployment.worker_in_node(thread), line_floats);
  }
  /// The part that it carries between nodes. It is empty for a worker that makes no MPI call.
  [[nodiscard]] Range link_slice_of(Range range) const;
  [[nodiscard]] Range everything() const { return {0, deployment.backend->packed_floats()}; }
  [[nodiscard]] std::span<float> gradient(size_t index, Range range) const {
    return {replica.gradient(index) + range.begin, range.size()};
  }
};

/// One worker's part in turning everyone's rows into one update. Each parameter is updated by one
/// worker of each node.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Takes the gradient of the tile that the pass has just propagated.
  virtual void collect(Pass& pass, const Step& step) = 0;
  /// Collective over all workers. On return, the node's parameters are those of the next step.
  virtual void update(const Step& step) = 0;

  /// How long this worker has waited for others and for the network.
  [[nodiscard]] double waiting_seconds() const { return waiting_seconds_; }

  /// Returns when all workers of the node have come this far.
  void barrier() {
    if (barrier_.has_partners()) {
      wait_for([&] { barrier_.wait(); });
    }
  }

 protected:
  explicit Exchange(const ExchangeContext& context)
      : barrier_(context.barrier),
        updater_(context.deployment, context.replica,
                 context.deployment.worker_in_node(context.thread), [this] { barrier(); }) {}

  [[nodiscard]] Updater& updater() { return updater_; }

  template <class Work>
  void wait_for(const Work& work) {
    const Stopwatch watch;
    work();
    waiting_seconds_ += watch.seconds();
  }

 private:
  Barrier barrier_;
  Updater updater_;
  double waiting_seconds_ = 0;
};

/// One of the two below or, where one pool has all rows, one that needs no sum.
std::unique_ptr<Exchange> make_exchange(const ExchangeContext& context);
/// Adds up partial gradients: within a node through its shared memory, each worker taking a slice,
/// and then between nodes by MPI, each linking rank taking a slice.
std::unique_ptr<Exchange> make_summing_exchange(const ExchangeContext& context);
/// Adds up the gradients of tiles in the fixed order of train/sum_tree.hpp, wherever they are.
std::unique_ptr<Exchange> make_tree_exchange(const ExchangeContext& context);

}  // namespace mlptrain
