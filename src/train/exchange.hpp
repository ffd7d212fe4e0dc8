#pragma once

#include <atomic>
#include <memory>

#include "base/stopwatch.hpp"
#include "parallel/barrier.hpp"
#include "train/replica.hpp"

namespace mlptrain {

/// One worker's part in turning everyone's rows into one update. Each parameter is updated by one
/// worker of each node.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Takes the gradient of the tile that the pass has just propagated.
  virtual void collect(Pass& pass, const simd::UpdateStep& step) = 0;
  /// Collective over all workers. On return, the node's parameters are those of the next step.
  virtual void update(const simd::UpdateStep& step) = 0;

  /// How long this worker has waited for others and for the network.
  [[nodiscard]] double waiting_seconds() const { return waiting_seconds_; }

  /// Returns when all workers of the node have come this far.
  void meet() {
    if (barrier_.has_partners()) {
      wait_for([&] { barrier_.wait(); });
    }
  }

 protected:
  explicit Exchange(Barrier barrier) : barrier_(barrier) {}

  template <class Work>
  void wait_for(const Work& work) {
    const Stopwatch watch;
    work();
    waiting_seconds_ += watch.seconds();
  }

 private:
  Barrier barrier_;
  double waiting_seconds_ = 0;
};

/// What an exchange is made from.
struct ExchangeSetting {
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

std::unique_ptr<Exchange> make_exchange(const ExchangeSetting& setting);

}  // namespace mlptrain
