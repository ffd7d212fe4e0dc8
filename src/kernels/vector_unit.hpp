#pragma once

#include <string_view>

namespace mlptrain {

/// The vector instructions of x86-64 that matter for speed, from the slowest up.
enum class VectorUnit { unknown, sse, avx, avx2, avx512 };

/// The best that this CPU and its operating system offer. Unknown on Arm.
VectorUnit cpu_vector_unit();
bool is_amd();
std::string_view name_of(VectorUnit unit);

}  // namespace mlptrain
