#include "kernels/simd/target.hpp"

#include <fmt/format.h>

#include "kernels/simd/sve.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/target.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

size_t lanes() {
  return width;
}

std::int64_t target() {
  return HWY_TARGET;
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {
namespace {

std::string name_of(std::int64_t target) {
  return target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target);
}

}  // namespace

HWY_EXPORT(lanes);
HWY_EXPORT(target);

size_t lanes() {
  return HWY_DYNAMIC_DISPATCH(lanes)();
}

bool has_fused_multiply_add() {
  return (HWY_DYNAMIC_DISPATCH(target)() & (HWY_AVX3 | HWY_AVX2 | HWY_NEON)) != 0;
}

std::string target_name() {
  const std::string name = name_of(HWY_DYNAMIC_DISPATCH(target)());
  return sve_lanes() > 4 ? name + " and SVE" : name;
}

std::string library_version() {
  return fmt::format("Highway {}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH);
}

std::vector<std::string> runnable_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.push_back(name_of(target));
  }
  return names;
}

void force_target(const std::string& name) {
  hwy::SetSupportedTargetsForTest(0);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (name_of(target) == name) {
      hwy::SetSupportedTargetsForTest(target);
    }
  }
}

}  // namespace mlptrain::simd
#endif
