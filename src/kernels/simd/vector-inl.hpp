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

inline constexpr hn::RebindToUnsigned<Tag> bits_tag;
using Bits = hn::Vec<hn::RebindToUnsigned<Tag>>;

// A ReLU that keeps a NaN. The maximum does so only on x86, where it is the second operand.
HWY_INLINE Vector rectified(Vector value) {
  return HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128 ? hn::Max(hn::Zero(tag), value)
                                                 : hn::IfThenZeroElse(value < hn::Zero(tag), value);
}

// Hides a pointer's value. GCC would otherwise work out every address of a tile up front, and keep
// them on the stack.
template <class Float>
HWY_INLINE void hide_from_compiler(Float*& pointer) {
  asm volatile("" : "+r"(pointer));
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
