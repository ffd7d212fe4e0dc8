#include "kernels/simd/arrays.hpp"
#include "parallel/pending_sums.hpp"
#include "train/exchange.hpp"

namespace mlptrain {
namespace {

// Only the last of them has no computation to hide behind.
constexpr size_t overlapped_buckets = 4;
constexpr size_t most_bucket_floats = size_t{1} << 28;

size_t count_buckets(const ExchangeContext& context) {
  const size_t floats = context.everything().size();
  return context.deployment.overlapped
             ? std::max(overlapped_buckets, divide_up(floats, most_bucket_floats))
             : 1;
}

class SummingExchange final : public Exchange, GradientSink {
 public:
  explicit SummingExchange(const ExchangeContext& context)
      : Exchange(context),
        context_(context),
        deployment_(context.deployment),
        partial_(context.replica.gradient(
            deployment_.pooled ? 0 : deployment_.worker_in_node(context.thread).index)),
        buckets_(count_buckets(context)),
        pending_(deployment_.topology.across, buckets_) {}

  void collect(Pass& pass, const Step&) override {
    if (deployment_.pooled) {
      barrier();
    }
    sent_ = 0;
    pass.gradient(*this);
  }

  void update(const Step& step) override {
    if (deployment_.topology.nodes == 1) {
      barrier();
      updater().apply(
          step, [&](Range range, std::span<float> room) { return add_partials(range, room); });
    } else {
      while (sent_ < buckets_) {
        send_bucket();
      }
      wait_for([&] { pending_.finish(); });
      barrier();
      updater().apply(step,
                      [&](Range range, std::span<float>) { return context_.gradient(0, range); });
    }
    barrier();
  }

 private:
  float* open(Range range) override { return partial_ + range.begin; }
  void expect(Range range, PrefetchQueue& queue) const override {
    queue.add({partial_ + range.begin, range.size()});
  }
  void close(Range range) override {
    if (deployment_.overlapped) {
      while (sent_ < buckets_ && next_bucket().end <= range.end) {
        send_bucket();
      }
      pending_.poll();
    }
  }

  [[nodiscard]] Range next_bucket() const {
    return share(context_.everything(), {sent_, buckets_}, line_floats);
  }

  std::span<float> add_partials(Range range, std::span<float> sums) const {
    const Replica& replica = context_.replica;
    simd::add_up(replica.gradient(0) + range.begin, replica.stride(), replica.gradient_count(),
                 sums);
    return sums;
  }

  void send_bucket() {
    const Range bucket = next_bucket();
    ++sent_;
    barrier();
    if (context_.replica.gradient_count() > 1) {
      const Range slice = context_.slice_of(bucket);
      add_partials(slice, context_.gradient(0, slice));
      barrier();
    }
    const std::span link = context_.gradient(0, context_.link_slice_of(bucket));
    wait_for([&] {
      deployment_.overlapped ? pending_.start(link) : deployment_.topology.across.sum(link);
    });
  }

  ExchangeContext context_;
  const Deployment& deployment_;
  float* partial_;
  size_t buckets_;
  size_t sent_ = 0;
  PendingSums pending_;
};

}  // namespace

std::unique_ptr<Exchange> make_summing_exchange(const ExchangeContext& context) {
  return std::make_unique<SummingExchange>(context);
}

}  // namespace mlptrain
