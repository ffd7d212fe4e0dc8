// Stochastic gradient descent with momentum, as PyTorch has it.

#include "optim/registry.hpp"

#define HWY_TARGET_INCLUDE "optim/sgd.cpp"
#include "kernels/simd/each_target-inl.hpp"

#include "optim/update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

void sgd_update(const Step& step, const OptimizerContext& context, size_t at,
                std::span<const float> gradient) {
  const Vector rate = hn::Set(tag, static_cast<float>(step.rate));
  const Vector momentum = hn::Set(tag, static_cast<float>(context.options.momentum));
  float* const velocities = context.state[0] + at;
  for (size_t i = 0; i < gradient.size(); i += width) {
    const Vector slope = regularised(step, context, at + i, hn::LoadU(tag, &gradient[i]));
    const Vector velocity = hn::MulAdd(momentum, hn::LoadU(tag, velocities + i), slope);
    hn::StoreU(velocity, tag, velocities + i);
    descend(rate, velocity, context.parameters + at + i);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain {
namespace simd {
namespace {

HWY_EXPORT(sgd_update);

class Sgd final : public ElementwiseOptimizer {
 public:
  explicit Sgd(OptimizerContext context) : context_(std::move(context)) {}

  void begin_step(const Step& step) override { step_ = step; }
  void update(size_t at, std::span<const float> gradient) override {
    HWY_DYNAMIC_DISPATCH(sgd_update)(step_, context_, at, gradient);
  }

 private:
  OptimizerContext context_;
  Step step_;
};

std::vector<StateArray> sgd_state(const NetworkSpec&) {
  return {{"first_moments"}};
}

std::unique_ptr<ElementwiseOptimizer> make_sgd(const OptimizerContext& context) {
  return std::make_unique<Sgd>(context);
}

}  // namespace
}  // namespace simd

const OptimizerType sgd_optimizer{"sgd", "SGD", simd::sgd_state, simd::make_sgd};

}  // namespace mlptrain
#endif
