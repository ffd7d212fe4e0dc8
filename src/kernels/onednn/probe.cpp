#include "kernels/onednn/probe.hpp"

#include <memory>
#include "base/buffer.hpp"
#include "kernels/onednn/primitives.hpp"

namespace mlptrain::onednn {
namespace {

// Each set's bits include those of the sets before it.
bool has(dnnl::cpu_isa set) {
  const auto bits = static_cast<unsigned>(set);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

}  // namespace

bool has_bf16() {
  return cpu_vector_unit() == VectorUnit::avx512 && has(dnnl::cpu_isa::avx512_core_bf16);
}

bool has_amx() {
  return cpu_vector_unit() == VectorUnit::avx512 && has(dnnl::cpu_isa::avx512_core_amx);
}

bool runs_on_one_thread() {
  const unsigned runtime = dnnl::version()->cpu_runtime;
  return runtime == DNNL_RUNTIME_OMP || runtime == DNNL_RUNTIME_SEQ;
}

VectorUnit vector_unit() {
  if (cpu_vector_unit() == VectorUnit::unknown) {
    return VectorUnit::unknown;
  }
  return has(dnnl::cpu_isa::avx512_core) ? VectorUnit::avx512
         : has(dnnl::cpu_isa::avx2)      ? VectorUnit::avx2
         : has(dnnl::cpu_isa::avx)       ? VectorUnit::avx
                                         : VectorUnit::sse;
}

Probe make_probe() {
  constexpr size_t size = 480;  // Rows a power of two apart would crowd into a few cache sets.
  const OneThread planning;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const Forward plan = plan_forward({.engine = engine,
                                     .layer = {.inputs = size, .outputs = size},
                                     .rows = size,
                                     .weights = matrix(size, size, Order::any)});
  const size_t floats = plan.weights_desc().get_size() / sizeof(float);
  const auto memory = std::make_shared<Buffer>(2 * floats + plan.scratchpad_desc().get_size());
  float* factor = memory->data();
  std::fill_n(factor, floats, 0.5F);
  BoundPrimitive call(plan, {{DNNL_ARG_SRC, factor},
                             {DNNL_ARG_WEIGHTS, factor},
                             {DNNL_ARG_BIAS, factor},
                             {DNNL_ARG_DST, factor + floats}});
  call.bind(DNNL_ARG_SCRATCHPAD, factor + 2 * floats);
  return {plan.impl_info_str(), [memory, call, engine, stream = dnnl::stream(engine)] {
            const OneThread running;
            call(stream);
            return 2.0 * size * size * size;
          }};
}

}  // namespace mlptrain::onednn
