#include "kernels/simd/arrays.hpp"
#include "parallel/pending_sums.hpp"
#include "train/exchange.hpp"

namespace mlptrain {
namespace {

// The gradient goes through three levels: a group of neighbouring workers, if the sum is staged,
// then the node, then the network. A large one does so in buckets, as it is computed.
class SummingExchange final : public Exchange, GradientSink {
 public:
  explicit SummingExchange(const ExchangeContext& context)
      : Exchange(context),
        context_(context),
        deployment_(context.deployment),
        replica_(context.replica),
        worker_(deployment_.worker_in_node(context.thread)),
        floats_(context.everything().size()),
        bucket_floats_(divide_up(floats_, bucket_count(floats_))) {
    if (deployment_.overlapped) {
      const Range longest{0, bucket_floats_ + deployment_.backend->longest_range()};
      pending_.emplace(deployment_.topology.across, bucket_count(floats_) + 1,
                       context.link_slice_of(longest).size() + line_floats);
    }
  }

  void collect(Pass& pass, const Step&) override {
    if (deployment_.pooled) {
      barrier();
    }
    summed_ = written_ = 0;
    pass.gradient(*this);
  }

  void update(const Step& step) override {
    if (deployment_.staged || deployment_.overlapped) {
      skip_to(floats_);
      sum_bucket(floats_);
    }
    if (deployment_.topology.nodes == 1) {
      barrier();
      updater().apply(
          step, [&](Range range, std::span<float> room) { return add_partials(range, room); });
    } else {
      if (pending_) {
        wait_for([&] { pending_->finish(); });
      } else {
        const std::span link = sum_in_node({0, floats_});
        wait_for([&] { deployment_.topology.across.sum(link); });
      }
      barrier();
      updater().apply(step,
                      [&](Range range, std::span<float>) { return context_.gradient(0, range); });
    }
    barrier();
  }

 private:
  [[nodiscard]] float* partial(size_t at) const {
    return deployment_.staged ? replica_.bucket(worker_.index) + (at - summed_)
                              : replica_.gradient(deployment_.pooled ? 0 : worker_.index) + at;
  }

  // Padding between ranges is never written, and a bucket holds what the last one left there.
  void skip_to(size_t at) { std::fill(partial(written_), partial(at), 0.0F); }

  float* open(Range range) override {
    if (deployment_.staged) {
      skip_to(range.begin);
    }
    written_ = range.end;
    return partial(range.begin);
  }
  void expect(Range range, PrefetchQueue& queue) const override {
    queue.add({partial(range.begin), range.size()});
  }
  void close(Range range) override {
    if ((deployment_.staged || deployment_.overlapped) && range.end - summed_ >= bucket_floats_) {
      sum_bucket(range.end);
    }
    if (pending_) {
      pending_->poll();
    }
  }

  void sum_bucket(size_t end) {
    const Range bucket{std::exchange(summed_, end), end};
    if (deployment_.staged) {
      sum_in_group(bucket);
    }
    if (pending_) {
      const std::span link = sum_in_node(bucket);
      wait_for([&] { pending_->start(link); });
    }
  }

  // Each worker's bucket is used again and again, and so stays in the group's cache.
  void sum_in_group(Range bucket) {
    const size_t first = worker_.index / group_workers * group_workers;
    const WorkerId member{worker_.index - first, std::min(group_workers, worker_.count - first)};
    const Range slice = share(bucket, member, line_floats);
    barrier();
    simd::add_up(replica_.bucket(first) + (slice.begin - bucket.begin), replica_.bucket_stride(),
                 member.count, context_.gradient(first / group_workers, slice));
    barrier();
  }

  // Returns the part that this worker carries to the other nodes.
  std::span<float> sum_in_node(Range bucket) {
    barrier();
    if (replica_.gradient_count() > 1) {
      const Range slice = context_.slice_of(bucket);
      add_partials(slice, context_.gradient(0, slice));
      barrier();
    }
    return context_.gradient(0, context_.link_slice_of(bucket));
  }

  std::span<float> add_partials(Range range, std::span<float> sums) const {
    simd::add_up(replica_.gradient(0) + range.begin, replica_.stride(), replica_.gradient_count(),
                 sums);
    return sums;
  }

  ExchangeContext context_;
  const Deployment& deployment_;
  const Replica& replica_;
  WorkerId worker_;
  size_t floats_;
  size_t bucket_floats_;
  size_t summed_ = 0;  // Where the current bucket begins.
  size_t written_ = 0;
  std::optional<PendingSums> pending_;
};

}  // namespace

std::unique_ptr<Exchange> make_summing_exchange(const ExchangeContext& context) {
  return std::make_unique<SummingExchange>(context);
}

}  // namespace mlptrain
