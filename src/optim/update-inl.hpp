// Vector code that several optimizers share. Included once for each target, so it has no guard.

#include <cfloat>

#include "optim/adam.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// The gradient of the parameters at `at`, clipped and with its L2 term.
HWY_INLINE Vector regularised(const Step& step, const OptimizerContext& context, size_t at,
                              Vector gradient) {
  const Vector weight =
      hn::LoadU(tag, context.is_weight + at) * hn::LoadU(tag, context.parameters + at);
  return hn::MulAdd(hn::Set(tag, step.l2), weight, gradient * hn::Set(tag, step.clipping));
}

// parameters -= length * direction
HWY_INLINE void descend(Vector length, Vector direction, float* parameters) {
  hn::StoreU(hn::NegMulAdd(length, direction, hn::LoadU(tag, parameters)), tag, parameters);
}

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

// Updates the moments from `at` on, and calls `use(i, first / (sqrt(second) + epsilon))` for the
// vector at each index `i` of the gradient.
template <bool Regularises, class Use>
HWY_INLINE void for_each_adam_direction(const AdamStep& adam, const OptimizerContext& context,
                                        size_t at, std::span<const float> gradient,
                                        const Use& use) {
  const Vector first_gain = hn::Set(tag, adam.first_gain);
  const Vector second_gain = hn::Set(tag, adam.second_gain);
  const Vector epsilon = hn::Set(tag, adam.epsilon);
  float* const first_moments = context.state[0] + at;
  float* const second_moments = context.state[1] + at;
  for (size_t i = 0; i < gradient.size(); i += width) {
    Vector slope = hn::LoadU(tag, gradient.data() + i);
    if constexpr (Regularises) {
      slope = regularised(adam.step, context, at + i, slope);
    }
    Vector first = hn::LoadU(tag, first_moments + i);
    Vector second = hn::LoadU(tag, second_moments + i);
    first = hn::MulAdd(first_gain, slope - first, first);
    second = hn::MulAdd(second_gain, hn::MulSub(slope, slope, second), second);
    use(i, first / (root(second) + epsilon));
    hn::StoreU(first, tag, first_moments + i);
    hn::StoreU(second, tag, second_moments + i);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
