#include "train/exchange.hpp"

#include "train/summing_exchange.hpp"
#include "train/tree_exchange.hpp"

namespace mlptrain {
namespace {

// One pool, or one worker, has all the rows. Each range of the gradient is complete as soon as it
// is computed, so Adam takes it from the cache and no whole gradient ever exists.
class DirectExchange final : public Exchange, GradientSink {
 public:
  explicit DirectExchange(const ExchangeSetting& setting)
      : Exchange(setting.barrier),
        state_(setting.replica.state()),
        range_(setting.deployment.backend->longest_range()) {}

  void collect(Pass& pass, const simd::UpdateStep& step) override {
    step_ = &step;
    meet();
    pass.gradient(*this);
  }
  void update(const simd::UpdateStep&) override { meet(); }

 private:
  float* open(Range) override { return range_.data(); }
  void expect(Range range, PrefetchQueue& queue) const override {
    for (const float* array : {state_.first_moments, state_.second_moments, state_.parameters}) {
      queue.add({array + range.begin, range.size()});
    }
  }
  void close(Range range) override {
    simd::update(*step_, {range_.data(), range.size()}, state_.from(range.begin));
  }

  simd::UpdateState state_;
  Buffer range_;
  const simd::UpdateStep* step_ = nullptr;
};

}  // namespace

Range ExchangeSetting::link_slice_of(Range range) const {
  const Topology& topology = deployment.topology;
  const bool links = thread == 0 && topology.node.rank() < topology.links;
  return links ? share(range, {topology.node.rank(), topology.links}, line_floats) : Range{};
}

std::unique_ptr<Exchange> make_exchange(const ExchangeSetting& setting) {
  if (setting.deployment.demand.tile_rows > 0) {
    return make_tree_exchange(setting);
  }
  if (setting.replica.gradient_count() > 0) {
    return make_summing_exchange(setting);
  }
  return std::make_unique<DirectExchange>(setting);
}

}  // namespace mlptrain
