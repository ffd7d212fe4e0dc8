#include "train/summing_exchange.hpp"

#include "kernels/simd/arrays.hpp"
#include "parallel/pending_sums.hpp"
#include "train/updater.hpp"

namespace mlptrain {
namespace {

// Only the last of them has no computation to hide behind.
constexpr size_t overlapped_buckets = 4;
constexpr size_t most_bucket_floats = size_t{1} << 28;

size_t count_buckets(const ExchangeSetting& setting) {
  const size_t floats = setting.everything().size();
  return setting.deployment.overlapped
             ? std::max(overlapped_buckets, divide_up(floats, most_bucket_floats))
             : 1;
}

class SummingExchange final : public Exchange, GradientSink {
 public:
  explicit SummingExchange(const ExchangeSetting& setting)
      : Exchange(setting.barrier),
        setting_(setting),
        deployment_(setting.deployment),
        partial_(setting.replica.gradient(
            deployment_.pooled ? 0 : deployment_.worker_in_node(setting.thread).index)),
        updater_(setting),
        buckets_(count_buckets(setting)),
        pending_(deployment_.topology.across, buckets_) {}

  void collect(Pass& pass, const simd::UpdateStep&) override {
    if (deployment_.pooled) {
      meet();
    }
    sent_ = 0;
    pass.gradient(*this);
  }

  void update(const simd::UpdateStep& step) override {
    if (deployment_.topology.nodes == 1) {
      meet();
      updater_.apply(step, *this,
                     [&](Range range, std::span<float> room) { return add_partials(range, room); });
    } else {
      while (sent_ < buckets_) {
        send_bucket();
      }
      wait_for([&] { pending_.finish(); });
      meet();
      updater_.apply(step, *this,
                     [&](Range range, std::span<float>) { return setting_.gradient(0, range); });
    }
    meet();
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
    return share(setting_.everything(), {sent_, buckets_}, line_floats);
  }

  std::span<float> add_partials(Range range, std::span<float> sums) const {
    const Replica& replica = setting_.replica;
    simd::add_up(replica.gradient(0) + range.begin, replica.stride(), replica.gradient_count(),
                 sums);
    return sums;
  }

  void send_bucket() {
    const Range bucket = next_bucket();
    ++sent_;
    meet();
    if (setting_.replica.gradient_count() > 1) {
      const Range slice = setting_.slice_of(bucket);
      add_partials(slice, setting_.gradient(0, slice));
      meet();
    }
    const std::span link = setting_.gradient(0, setting_.link_slice_of(bucket));
    wait_for([&] {
      deployment_.overlapped ? pending_.start(link) : deployment_.topology.across.sum(link);
    });
  }

  ExchangeSetting setting_;
  const Deployment& deployment_;
  float* partial_;
  Updater updater_;
  size_t buckets_;
  size_t sent_ = 0;
  PendingSums pending_;
};

}  // namespace

std::unique_ptr<Exchange> make_summing_exchange(const ExchangeSetting& setting) {
  return std::make_unique<SummingExchange>(setting);
}

}  // namespace mlptrain
