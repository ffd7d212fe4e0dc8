// The vector type of the target being compiled. Included once for each, so it has no guard.

#include <hwy/highway.h>

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag tag;
inline constexpr std::size_t width = hn::MaxLanes(tag);

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
