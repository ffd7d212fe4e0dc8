#include "kernels/backend.hpp"

#include "base/buffer.hpp"
#include "kernels/onednn/probe.hpp"
#include "kernels/simd/bf16.hpp"
#include "kernels/simd/panel.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain {

namespace {

// docs/performance.md says what this rule was tuned on.
bool onednn_is_faster(const Workload& workload) {
  const size_t weights =
      std::ranges::max(workload.spec.layers(), {}, &Layer::weight_count).weight_count();
  // A handful of rows leaves most of the fused kernels' lanes empty. That shows only where a layer
  // is large enough to hide a library call, and small enough for its gradient to stay in cache.
  // It shows sooner in the first layer, whose inputs have no zeros to skip.
  const size_t first_weights = workload.spec.layers().front().weight_count();
  const bool wastes_lanes =
      weights < 600'000 && ((2 * workload.rows <= simd::lanes() && weights > 100'000) ||
                            (4 * workload.rows <= simd::lanes() && first_weights > 15'000));
  // With 16 registers and no zeros to skip, a large network on a large batch gains from oneDNN's
  // repacking of its operands.
  const bool repays_packing = workload.keeps_slopes() && simd::lanes() == 8 &&
                              workload.rows >= 1024 && workload.spec.parameter_count() > 1'000'000;
  // Without FMA, Highway has only 128-bit vectors, and oneDNN still has kernels for 256 bits.
  return wastes_lanes || repays_packing || !simd::has_fused_multiply_add();
}

// Faster products must repay rounding the weights in each step, and the zeros that are not skipped.
bool repays_rounding(const Workload& workload) {
  return workload.rows >= 128 && workload.spec.parameter_count() >= 100'000;
}

// On Intel's CPUs, AVX512-BF16 does no more in a cycle than float32. On AMD's it does twice as
// much.
bool has_fast_bf16_vectors() {
  return simd::has_bf16() && is_amd();
}

// Skipping a ReLU's zeros also halves the work, in every layer but the first.
bool outruns_sparse_products(const Workload& workload) {
  return workload.keeps_slopes() || workload.rows >= 256 ||
         3 * workload.spec.layers().front().weight_count() >= workload.spec.parameter_count();
}

bool onednn_gains_from_bf16(const Workload& workload) {
  const bool has_vectors = onednn::has_bf16() && has_fast_bf16_vectors();
  return onednn::runs_on_one_thread() && repays_rounding(workload) &&
         (onednn::has_amx() || (has_vectors && outruns_sparse_products(workload)));
}

bool fused_gains_from_bf16(const Workload& workload) {
  return has_fast_bf16_vectors() && repays_rounding(workload) && workload.keeps_slopes();
}

}  // namespace

Precision choose_precision(BackendKind kind, const Workload& workload) {
  const bool is_free = kind == BackendKind::automatic;
  const bool gains =
      ((is_free || kind == BackendKind::onednn) && onednn_gains_from_bf16(workload)) ||
      ((is_free || kind == BackendKind::fused) && fused_gains_from_bf16(workload));
  return gains && workload.objective.partials.empty() ? workload.precision : Precision::float32;
}

BackendKind choose_backend(BackendKind kind, const Workload& workload) {
  if (kind != BackendKind::automatic) {
    return kind;
  }
  if (!workload.objective.partials.empty()) {
    return BackendKind::fused;  // No other fits them.
  }
  const bool is_faster = workload.precision == Precision::bf16 ? onednn_gains_from_bf16(workload)
                                                               : onednn_is_faster(workload);
  return is_faster && onednn::runs_on_one_thread() ? BackendKind::onednn : BackendKind::fused;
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

size_t prediction_rows(const NetworkSpec& spec) {
  constexpr size_t most_panel_floats = 1 << 23;
  return spec.units() * simd::panel_rows > most_panel_floats ? line_floats : simd::panel_rows;
}

}  // namespace mlptrain
