#include "kernels/backend.hpp"

#include "kernels/fused/fused.hpp"
#include "kernels/onednn/onednn.hpp"
#include "kernels/reference.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain {

BackendKind choose_backend(BackendKind kind) {
  if (kind != BackendKind::automatic) {
    return kind;
  }
  // Without FMA, Highway has only 128-bit vectors, and oneDNN still has kernels for 256 bits.
  return simd::has_fused_multiply_add() ? BackendKind::fused : BackendKind::onednn;
}

std::unique_ptr<Backend> make_backend(BackendKind kind, const Workload& workload) {
  switch (choose_backend(kind)) {
    case BackendKind::fused:
      return make_fused_backend(workload);
    case BackendKind::reference:
      return make_reference_backend(workload);
    default:
      return make_onednn_backend(workload);
  }
}

std::string kernel_libraries() {
  return onednn_version() + ", " + simd::library_version() + " (" + simd::target_name() + ")";
}

}  // namespace mlptrain
