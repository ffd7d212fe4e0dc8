#include "kernels/backend.hpp"

#include "kernels/fused/fused.hpp"
#include "kernels/onednn/onednn.hpp"
#include "kernels/reference.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain {
namespace {

BackendKind faster_backend(const Workload& workload) {
  const bool fills_lanes = 2 * workload.rows >= simd::lanes();
  return simd::has_fused_multiply_add() && (fills_lanes || workload.shape.widest() <= 128)
             ? BackendKind::fused
             : BackendKind::onednn;
}

}  // namespace

BackendKind choose_backend(BackendKind kind, const Workload& workload) {
  return kind == BackendKind::automatic ? faster_backend(workload) : kind;
}

std::unique_ptr<Backend> make_backend(BackendKind kind, const Workload& workload) {
  switch (choose_backend(kind, workload)) {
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
