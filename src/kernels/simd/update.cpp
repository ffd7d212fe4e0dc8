#include "kernels/simd/update.hpp"

#include <cfloat>

#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/update.cpp"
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

// The gradient as the optimizer is to see it.
HWY_INLINE Vector adjusted(const UpdateStep& step, const UpdateState& state, size_t i,
                           Vector slope) {
  const Vector weight = hn::LoadU(tag, state.is_weight + i) * hn::LoadU(tag, state.parameters + i);
  return hn::MulAdd(hn::Set(tag, step.l2), weight, slope * hn::Set(tag, step.clipping));
}

// Updates Adam's moments, and calls `use(i, direction)` for each vector.
template <bool Adjusts, class Use>
HWY_INLINE void for_each_direction(const UpdateStep& step, std::span<const float> gradient,
                                   const UpdateState& state, const Use& use) {
  const Vector first_gain = hn::Set(tag, step.first_gain);
  const Vector second_gain = hn::Set(tag, step.second_gain);
  const Vector epsilon = hn::Set(tag, step.epsilon);
  float* const first_moments = state.first_moments;
  float* const second_moments = state.second_moments;
  for (size_t i = 0; i < gradient.size(); i += width) {
    Vector slope = hn::LoadU(tag, gradient.data() + i);
    if constexpr (Adjusts) {
      slope = adjusted(step, state, i, slope);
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

void update(const UpdateStep& step, std::span<const float> gradient, const UpdateState& state) {
  const Vector length = hn::Set(tag, step.is_sgd ? step.rate : step.step_size);
  float* const parameters = state.parameters;
  const auto move = [&](size_t i, Vector direction) HWY_ATTR {
    hn::StoreU(hn::NegMulAdd(length, direction, hn::LoadU(tag, parameters + i)), tag,
               parameters + i);
  };
  const auto decay_and_move = [&](size_t i, Vector direction) HWY_ATTR {
    const Vector old = hn::LoadU(tag, parameters + i);
    hn::StoreU(hn::NegMulAdd(hn::Set(tag, step.decay), old, old), tag, parameters + i);
    move(i, direction);
  };
  if (step.is_sgd) {
    for (size_t i = 0; i < gradient.size(); i += width) {
      const Vector velocity =
          hn::MulAdd(hn::Set(tag, step.momentum), hn::LoadU(tag, state.first_moments + i),
                     adjusted(step, state, i, hn::LoadU(tag, &gradient[i])));
      hn::StoreU(velocity, tag, state.first_moments + i);
      move(i, velocity);
    }
  } else if (step.clipping != 1 || step.l2 != 0 || step.decay != 0) {
    for_each_direction<true>(step, gradient, state, decay_and_move);
  } else {
    for_each_direction<false>(step, gradient, state, move);
  }
}

float sum_of_squares(std::span<const float> values) {
  Vector sums = hn::Zero(tag);
  for (size_t i = 0; i < values.size(); i += width) {
    const Vector value = hn::LoadU(tag, &values[i]);
    sums = hn::MulAdd(value, value, sums);
  }
  return hn::GetLane(hn::SumOfLanes(tag, sums));
}

Squares adam_direction(const UpdateStep& step, std::span<float> gradient,
                       const UpdateState& state) {
  Vector parameters = hn::Zero(tag);
  Vector directions = hn::Zero(tag);
  for_each_direction<true>(step, gradient, state, [&](size_t i, Vector direction) HWY_ATTR {
    const Vector parameter = hn::LoadU(tag, state.parameters + i);
    parameters = hn::MulAdd(parameter, parameter, parameters);
    directions = hn::MulAdd(direction, direction, directions);
    hn::StoreU(direction, tag, &gradient[i]);
  });
  return {hn::GetLane(hn::SumOfLanes(tag, parameters)),
          hn::GetLane(hn::SumOfLanes(tag, directions))};
}

void descend(float length, std::span<const float> direction, float* parameters) {
  for (size_t i = 0; i < direction.size(); i += width) {
    hn::StoreU(hn::NegMulAdd(hn::Set(tag, length), hn::LoadU(tag, &direction[i]),
                             hn::LoadU(tag, parameters + i)),
               tag, parameters + i);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(update);
HWY_EXPORT(sum_of_squares);
HWY_EXPORT(adam_direction);
HWY_EXPORT(descend);

Squares adam_direction(const UpdateStep& step, std::span<float> gradient,
                       const UpdateState& state) {
  return HWY_DYNAMIC_DISPATCH(adam_direction)(step, gradient, state);
}

void descend(float length, std::span<const float> direction, float* parameters) {
  HWY_DYNAMIC_DISPATCH(descend)(length, direction, parameters);
}

float sum_of_squares(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values);
}

void update(const UpdateStep& step, std::span<const float> gradient, const UpdateState& state) {
  HWY_DYNAMIC_DISPATCH(update)(step, gradient, state);
}

}  // namespace mlptrain::simd
#endif
