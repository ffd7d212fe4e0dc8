// Compiles the source that HWY_TARGET_INCLUDE names once for each target, and gives it that
// target's vector type. It is included once for each, so it has no guard.

#include "kernels/simd/compiled_targets.hpp"

#include <hwy/foreach_target.h>

#include "kernels/simd/vector-inl.hpp"
