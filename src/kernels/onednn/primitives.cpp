#include "kernels/onednn/primitives.hpp"

namespace mlptrain::onednn {
namespace {

dnnl::memory::dim dimension(size_t size) {
  return static_cast<dnnl::memory::dim>(size);
}

MemoryDesc sources(const Problem& problem, Type type) {
  return matrix(problem.rows, problem.layer.inputs, Order::ab, type);
}

MemoryDesc results(const Problem& problem, Type type) {
  return matrix(problem.rows, problem.layer.outputs, Order::ab, type);
}

MemoryDesc multiplied_weights(const Problem& problem) {
  return problem.operands == Type::f32
             ? problem.weights
             : matrix(problem.layer.outputs, problem.layer.inputs, Order::any, problem.operands);
}

MemoryDesc biases(const Problem& problem) {
  return {{dimension(problem.layer.outputs)}, Type::f32, Order::a};
}

dnnl::primitive_attr attributes(bool relu) {
  dnnl::primitive_attr result;
  // The library's own scratchpad belongs to the thread that made the primitive.
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  if (relu) {
    dnnl::post_ops after;
#if DNNL_VERSION_MAJOR >= 3
    after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
#else
    after.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
#endif
    result.set_post_ops(after);
  }
  return result;
}

template <class Plan, class... Operands>
Plan plan_backward(const Problem& problem, const Operands&... operands) {
#if DNNL_VERSION_MAJOR >= 3
  return {problem.engine, operands..., plan_forward(problem), attributes(false)};
#else
  return {{operands...}, attributes(false), problem.engine, plan_forward(problem)};
#endif
}

}  // namespace

MemoryDesc matrix(size_t rows, size_t columns, Order order, Type type) {
  return {{dimension(rows), dimension(columns)}, type, order};
}

Forward plan_forward(const Problem& problem) {
  constexpr auto kind = dnnl::prop_kind::forward_training;
  const MemoryDesc from = sources(problem, problem.operands);
  const MemoryDesc weights = multiplied_weights(problem);
  const MemoryDesc to = results(problem, Type::f32);
#if DNNL_VERSION_MAJOR >= 3
  return {problem.engine, kind, from, weights, biases(problem), to, attributes(problem.relu)};
#else
  return {{kind, from, weights, biases(problem), to}, attributes(problem.relu), problem.engine};
#endif
}

BackwardData plan_backward_data(const Problem& problem) {
  return plan_backward<BackwardData>(problem, sources(problem, Type::f32),
                                     multiplied_weights(problem),
                                     results(problem, problem.operands));
}

BackwardWeights plan_backward_weights(const Problem& problem) {
  return plan_backward<BackwardWeights>(problem, sources(problem, problem.operands),
                                        problem.weights, biases(problem),
                                        results(problem, problem.operands));
}

dnnl::reorder::primitive_desc plan_reorder(const dnnl::engine& engine, const MemoryDesc& from,
                                           const MemoryDesc& to) {
  return {engine, from, engine, to, attributes(false)};
}

BoundPrimitive::BoundPrimitive(const dnnl::primitive_desc_base& plan,
                               std::initializer_list<std::pair<int, const float*>> data)
    : primitive_(plan.get()),
      scratch_floats_(divide_up(plan.scratchpad_desc().get_size(), sizeof(float))) {
  const auto add = [&](int argument, const float* address) {
    memories_.emplace_back(plan.query_md(dnnl::query::exec_arg_md, argument), plan.get_engine(),
                           const_cast<float*>(address));
    arguments_.push_back({argument, memories_.back().get()});
  };
  for (const auto& [argument, address] : data) {
    add(argument, address);
  }
  if (scratch_floats_ > 0) {
    add(DNNL_ARG_SCRATCHPAD, nullptr);
  }
}

void BoundPrimitive::bind(int argument, const float* data) {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (arguments_[i].arg == argument && memories_[i].get_data_handle() != data) {
      memories_[i].set_data_handle(const_cast<float*>(data));
    }
  }
}

void BoundPrimitive::operator()(const dnnl::stream& stream) const {
  // The C function, because the C++ one builds a vector of the arguments on every call.
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), stream.get(), static_cast<int>(arguments_.size()),
                             arguments_.data()),
      "oneDNN could not run an inner product");
}

}  // namespace mlptrain::onednn
