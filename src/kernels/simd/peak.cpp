#include "kernels/simd/target.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/peak.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// `value` keeps the compiler from knowing or dropping the operations.
double multiply_adds(float& value) {
  constexpr size_t chains = 12;
  constexpr size_t rounds = 500'000;
  const Vector factor = hn::Set(tag, value);
  Vector sums[chains];
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < chains; ++i) {
    sums[i] = hn::Set(tag, value * static_cast<float>(i));
  }
  for (size_t round = 0; round < rounds; ++round) {
    MLPTRAIN_UNROLL
    for (Vector& sum : sums) {
      sum = hn::MulAdd(sum, factor, factor);
    }
  }
  Vector total = hn::Zero(tag);
  MLPTRAIN_UNROLL
  for (const Vector& sum : sums) {
    total = total + sum;
  }
  value = hn::GetLane(total) / (2 * chains);
  return 2.0 * width * chains * rounds;
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(multiply_adds);

double multiply_adds() {
  float value = 0.5F;
  return HWY_DYNAMIC_DISPATCH(multiply_adds)(value);
}

}  // namespace mlptrain::simd
#endif
