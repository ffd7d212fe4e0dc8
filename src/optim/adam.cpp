// Adam, and AdamW, which also takes a share of every parameter in each step.

#include "optim/registry.hpp"

#define HWY_TARGET_INCLUDE "optim/adam.cpp"
#include "kernels/simd/each_target-inl.hpp"

#include "optim/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

void adam_update(const AdamStep& adam, float decay, const OptimizerContext& context, size_t at,
                 std::span<const float> gradient) {
  const Vector length = hn::Set(tag, adam.step_size);
  float* const parameters = context.parameters + at;
  const auto move = [&](size_t i, Vector direction)
                        HWY_ATTR { descend(length, direction, parameters + i); };
  const auto decay_and_move = [&](size_t i, Vector direction) HWY_ATTR {
    descend(hn::Set(tag, decay), hn::LoadU(tag, parameters + i), parameters + i);
    move(i, direction);
  };
  if (adam.step.clipping != 1 || adam.step.l2 != 0 || decay != 0) {
    for_each_adam_direction<true>(adam, context, at, gradient, decay_and_move);
  } else {
    for_each_adam_direction<false>(adam, context, at, gradient, move);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain {
namespace simd {
namespace {

HWY_EXPORT(adam_update);

class Adam final : public ElementwiseOptimizer {
 public:
  Adam(const OptimizerContext& context, double weight_decay)
      : context_(context), adam_(context.options), weight_decay_(weight_decay) {}

  void begin_step(const Step& step) override { adam_.set(step); }
  void update(size_t at, std::span<const float> gradient) override {
    const auto decay = static_cast<float>(adam_.step.rate * weight_decay_);
    HWY_DYNAMIC_DISPATCH(adam_update)(adam_, decay, context_, at, gradient);
  }

 private:
  OptimizerContext context_;
  AdamStep adam_;
  double weight_decay_;
};

template <bool Decays>
std::unique_ptr<ElementwiseOptimizer> make_adam(const OptimizerContext& context) {
  return std::make_unique<Adam>(context, Decays ? context.options.weight_decay : 0);
}

}  // namespace
}  // namespace simd

const OptimizerType adam_optimizer{"adam", "Adam", adam_moments, simd::make_adam<false>};
const OptimizerType adamw_optimizer{"adamw", "AdamW", adam_moments, simd::make_adam<true>};

}  // namespace mlptrain
#endif
