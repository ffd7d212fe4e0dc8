#include "kernels/simd/adam.hpp"

#include <cfloat>

#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/adam.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// A root and a quotient both wait for the divider, which on AVX-512 takes 30 cycles for the two.
// There an estimate has 14 bits, and one step of Newton's method makes it exact to rounding.
HWY_INLINE Vector root(Vector value) {
  if constexpr (HWY_TARGET == HWY_AVX3) {
    const Vector inverse = hn::ApproximateReciprocalSqrt(hn::Max(value, hn::Set(tag, FLT_MIN)));
    const Vector estimate = value * inverse;
    return hn::MulAdd(hn::NegMulAdd(estimate, estimate, value), inverse * hn::Set(tag, 0.5F),
                      estimate);
  }
  return hn::Sqrt(value);
}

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
    const Vector direction = first / (root(second) + epsilon);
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
