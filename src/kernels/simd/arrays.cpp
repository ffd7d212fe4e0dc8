#include "kernels/simd/arrays.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/arrays.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

void relu_gradient(const float* activations, std::span<float> deltas) {
  for (size_t i = 0; i < deltas.size(); i += width) {
    const auto active = hn::LoadU(tag, activations + i) > hn::Zero(tag);
    hn::StoreU(hn::IfThenElseZero(active, hn::LoadU(tag, &deltas[i])), tag, &deltas[i]);
  }
}

void scale(const float* slopes, std::span<float> deltas) {
  for (size_t i = 0; i < deltas.size(); i += width) {
    hn::StoreU(hn::LoadU(tag, slopes + i) * hn::LoadU(tag, &deltas[i]), tag, &deltas[i]);
  }
}

void add(const float* one, const float* other, std::span<float> sums) {
  for (size_t i = 0; i < sums.size(); i += width) {
    hn::StoreU(hn::LoadU(tag, one + i) + hn::LoadU(tag, other + i), tag, &sums[i]);
  }
}

void move_towards(const float* goals, float share, std::span<float> values) {
  for (size_t i = 0; i < values.size(); i += width) {
    const Vector value = hn::LoadU(tag, &values[i]);
    const Vector gap = hn::LoadU(tag, goals + i) - value;
    hn::StoreU(hn::MulAdd(hn::Set(tag, share), gap, value), tag, &values[i]);
  }
}

bool all_finite(std::span<const float> values) {
  // Zero times a finite number is zero, and times anything else NaN.
  Vector poison = hn::Zero(tag);
  for (size_t i = 0; i < values.size(); i += width) {
    poison = hn::Or(poison, hn::LoadU(tag, &values[i]) * hn::Zero(tag));
  }
  return hn::AllTrue(tag, poison == hn::Zero(tag));
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(relu_gradient);
HWY_EXPORT(scale);
HWY_EXPORT(add);
HWY_EXPORT(move_towards);
HWY_EXPORT(all_finite);

void relu_gradient(const float* activations, std::span<float> deltas) {
  HWY_DYNAMIC_DISPATCH(relu_gradient)(activations, deltas);
}

void scale(const float* slopes, std::span<float> deltas) {
  HWY_DYNAMIC_DISPATCH(scale)(slopes, deltas);
}

void add(const float* one, const float* other, std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(add)(one, other, sums);
}

void add_up(const float* first, size_t stride, size_t count, std::span<float> sums) {
  // An array at a time: each is one stream for the prefetcher, however many there are.
  const float* so_far = first;
  for (size_t part = 1; part < count; ++part) {
    add(so_far, first + part * stride, sums);
    so_far = sums.data();
  }
  if (so_far != sums.data()) {
    std::copy_n(first, sums.size(), sums.data());
  }
}

void move_towards(const float* goals, float share, std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(move_towards)(goals, share, values);
}

bool all_finite(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(all_finite)(values);
}

}  // namespace mlptrain::simd
#endif
