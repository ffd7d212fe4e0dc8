#include "kernels/simd/adam.hpp"

#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/adam.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

void adam(const AdamStep& step, std::span<const float> gradient, const AdamState& state) {
  const Vector first_gain = hn::Set(tag, step.first_gain);
  const Vector second_gain = hn::Set(tag, step.second_gain);
  const Vector step_size = hn::Set(tag, step.step_size);
  const Vector epsilon = hn::Set(tag, step.epsilon);
  const auto [parameters, first_moments, second_moments] = state;
  for (size_t i = 0; i < gradient.size(); i += width) {
    const Vector slope = hn::LoadU(tag, gradient.data() + i);
    Vector first = hn::LoadU(tag, first_moments + i);
    Vector second = hn::LoadU(tag, second_moments + i);
    first = hn::MulAdd(first_gain, slope - first, first);
    second = hn::MulAdd(second_gain, hn::MulSub(slope, slope, second), second);
    const Vector direction = first / (hn::Sqrt(second) + epsilon);
    const Vector parameter = hn::NegMulAdd(step_size, direction, hn::LoadU(tag, parameters + i));
    hn::StoreU(first, tag, first_moments + i);
    hn::StoreU(second, tag, second_moments + i);
    hn::StoreU(parameter, tag, parameters + i);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(adam);

void adam(const AdamStep& step, std::span<const float> gradient, const AdamState& state) {
  HWY_DYNAMIC_DISPATCH(adam)(step, gradient, state);
}

}  // namespace mlptrain::simd
#endif
