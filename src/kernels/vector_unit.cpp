#include "kernels/vector_unit.hpp"

#include <array>

namespace mlptrain {

VectorUnit cpu_vector_unit() {
#if defined(__x86_64__)
  // Xeon Phi has AVX-512F without the parts that libraries ask for.
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    return VectorUnit::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return VectorUnit::avx2;
  }
  return __builtin_cpu_supports("avx") ? VectorUnit::avx : VectorUnit::sse;
#else
  return VectorUnit::unknown;
#endif
}

bool is_amd() {
#if defined(__x86_64__)
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

std::string_view name_of(VectorUnit unit) {
  constexpr std::array names{"unknown", "SSE", "AVX", "AVX2", "AVX-512"};
  return names.at(static_cast<std::size_t>(unit));
}

}  // namespace mlptrain
