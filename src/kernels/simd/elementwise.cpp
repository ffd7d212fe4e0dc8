#include "kernels/simd/elementwise.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/elementwise.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

void multiply_each(const float* a, const float* b, std::span<float> out) {
  for (size_t i = 0; i < out.size(); i += width) {
    hn::StoreU(hn::LoadU(tag, a + i) * hn::LoadU(tag, b + i), tag, &out[i]);
  }
}

void multiply_add_each(const float* a, const float* b, const float* c, std::span<float> out) {
  for (size_t i = 0; i < out.size(); i += width) {
    hn::StoreU(hn::MulAdd(hn::LoadU(tag, a + i), hn::LoadU(tag, b + i), hn::LoadU(tag, c + i)), tag,
               &out[i]);
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(multiply_each);
HWY_EXPORT(multiply_add_each);

void multiply_each(const float* a, const float* b, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(multiply_each)(a, b, out);
}

void multiply_add_each(const float* a, const float* b, const float* c, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(multiply_add_each)(a, b, c, out);
}

}  // namespace mlptrain::simd
#endif
