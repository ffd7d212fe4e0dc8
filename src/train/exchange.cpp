#include "train/exchange.hpp"

#include "kernels/simd/arrays.hpp"
#include "parallel/barrier.hpp"

namespace mlptrain {
namespace {

// One pool, or one worker, has all the rows. Each range of the gradient is complete as soon as it
// is computed, so Adam takes it from the cache and no whole gradient ever exists.
class DirectExchange final : public Exchange, GradientSink {
 public:
  DirectExchange(const Deployment& deployment, const Replica& replica, Barrier barrier)
      : state_(replica.adam_state()),
        barrier_(barrier),
        range_(deployment.backend->longest_range()) {}

  void update(Pass& pass, const simd::AdamStep& step) override {
    step_ = step;
    barrier_.wait();
    pass.gradient(*this);
    barrier_.wait();
  }

 private:
  float* open(Range) override { return range_.data(); }
  void expect(Range range, PrefetchQueue& queue) const override {
    for (const float* array : {state_.first_moments, state_.second_moments, state_.parameters}) {
      queue.add({array + range.begin, range.size()});
    }
  }
  void close(Range range) override {
    simd::adam(step_, {range_.data(), range.size()}, state_.from(range.begin));
  }

  simd::AdamState state_;
  Barrier barrier_;
  Buffer range_;
  simd::AdamStep step_{};
};

// Partial gradients are added up: within a node through its shared memory, each worker taking a
// slice, and then between nodes by MPI, each linking rank taking a slice.
class SummingExchange final : public Exchange, GradientSink {
 public:
  SummingExchange(const Deployment& deployment, const Replica& replica, Barrier barrier,
                  size_t thread)
      : deployment_(deployment), replica_(replica), barrier_(barrier) {
    const Topology& topology = deployment.topology;
    const size_t floats = deployment.backend->packed_floats();
    const Seat seat = deployment.seat_in_node(thread);
    partial_ = replica.gradient(deployment.pooled ? 0 : seat.index);
    slice_ = share(floats, seat, line_floats);
    if (thread == 0 && topology.node.rank() < topology.links) {
      link_slice_ = share(floats, {topology.node.rank(), topology.links}, line_floats);
    }
  }

  void update(Pass& pass, const simd::AdamStep& step) override {
    if (deployment_.pooled) {
      barrier_.wait();
    }
    pass.gradient(*this);
    barrier_.wait();
    if (deployment_.topology.nodes == 1) {
      add_and_apply(step);
    } else {
      add_across_nodes();
      simd::adam(step, total(slice_), replica_.adam_state().from(slice_.begin));
    }
    barrier_.wait();
  }

 private:
  // A few kilobytes at a time, so that the sum reaches Adam in the first-level cache.
  static constexpr size_t chunk_floats = 1024;

  float* open(Range range) override { return partial_ + range.begin; }
  void expect(Range range, PrefetchQueue& queue) const override {
    queue.add({partial_ + range.begin, range.size()});
  }
  void close(Range) override {}

  [[nodiscard]] std::span<float> total(Range range) const {
    return {replica_.gradient(0) + range.begin, range.size()};
  }

  void add_partials(size_t at, std::span<float> sums) const {
    simd::add_up(replica_.gradient(0) + at, replica_.stride(), replica_.gradient_count(), sums);
  }

  void add_and_apply(const simd::AdamStep& step) {
    for (size_t at = slice_.begin; at < slice_.end; at += chunk_floats) {
      const std::span sums = chunk_.span().first(std::min(chunk_floats, slice_.end - at));
      add_partials(at, sums);
      simd::adam(step, sums, replica_.adam_state().from(at));
    }
  }

  void add_across_nodes() {
    if (replica_.gradient_count() > 1) {
      add_partials(slice_.begin, total(slice_));
      barrier_.wait();
    }
    deployment_.topology.across.sum(total(link_slice_));
    barrier_.wait();
  }

  const Deployment& deployment_;
  const Replica& replica_;
  Barrier barrier_;
  float* partial_ = nullptr;
  Range slice_;
  Range link_slice_;  // Empty for a worker that makes no MPI call.
  Buffer chunk_{chunk_floats};
};

}  // namespace

std::unique_ptr<Exchange> make_exchange(const Deployment& deployment, const Replica& replica,
                                        size_t thread, const std::atomic<bool>& abandoned) {
  const Barrier barrier(replica.barrier(), deployment.seat_in_node(thread), deployment.crowded,
                        abandoned);
  if (replica.gradient_count() == 0) {
    return std::make_unique<DirectExchange>(deployment, replica, barrier);
  }
  return std::make_unique<SummingExchange>(deployment, replica, barrier, thread);
}

}  // namespace mlptrain
