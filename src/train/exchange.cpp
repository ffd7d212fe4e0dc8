#include "train/exchange.hpp"

namespace mlptrain {
namespace {

// One pool, or one worker, has all the rows. Each range of the gradient is complete as soon as it
// is computed, so the optimizer takes it from the cache and no whole gradient ever exists.
class DirectExchange final : public Exchange, GradientSink {
 public:
  explicit DirectExchange(const ExchangeContext& context)
      : Exchange(context),
        optimizer_(updater().elementwise()),
        range_(context.deployment.backend->longest_range()) {
    const Recipe& recipe = context.deployment.recipe;
    const OptimizerContext arrays = context.replica.optimizer_context();
    const std::vector<StateArray> state = recipe.optimizer.type->state(recipe.spec);
    for (size_t i = 0; i < state.size(); ++i) {
      if (state[i].size == StateArray::like_parameters) {
        prefetched_.push_back(arrays.state[i]);
      }
    }
    prefetched_.push_back(arrays.parameters);
  }

  void collect(Pass& pass, const Step& step) override {
    optimizer_.begin_step(step);
    barrier();
    pass.gradient(*this);
  }
  void update(const Step&) override { barrier(); }

 private:
  float* open(Range) override { return range_.data(); }
  void expect(Range range, PrefetchQueue& queue) const override {
    for (const float* array : prefetched_) {
      queue.add({array + range.begin, range.size()});
    }
  }
  void close(Range range) override {
    optimizer_.update(range.begin, {range_.data(), range.size()});
  }

  ElementwiseOptimizer& optimizer_;
  Buffer range_;
  std::vector<const float*> prefetched_;
};

}  // namespace

Range ExchangeContext::link_slice_of(Range range) const {
  const Topology& topology = deployment.topology;
  const bool links = thread == 0 && topology.node.rank() < topology.links;
  return links ? share(range, {topology.node.rank(), topology.links}, line_floats) : Range{};
}

std::unique_ptr<Exchange> make_exchange(const ExchangeContext& context) {
  if (context.deployment.recipe.tile_rows > 0) {
    return make_tree_exchange(context);
  }
  if (context.replica.gradient_count() > 0) {
    return make_summing_exchange(context);
  }
  return std::make_unique<DirectExchange>(context);
}

}  // namespace mlptrain
