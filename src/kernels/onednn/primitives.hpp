#pragma once

#include <omp.h>
#include <oneapi/dnnl/dnnl.hpp>

#include <initializer_list>
#include <utility>
#include <vector>

#include "nn/spec.hpp"

/// The thin layer over oneDNN, and the only code that knows versions 2 and 3 apart.
namespace mlptrain::onednn {

using MemoryDesc = dnnl::memory::desc;
using Order = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

/// While it lives, oneDNN plans and runs on this thread alone. Workers each take a slice of the
/// batch, which spares every primitive a fork and a join.
class OneThread {
 public:
  OneThread() { omp_set_num_threads(1); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { omp_set_num_threads(saved_); }

 private:
  int saved_ = omp_get_max_threads();
};

MemoryDesc matrix(size_t rows, size_t columns, Order order = Order::ab, Type type = Type::f32);

/// One layer on a fixed number of rows, with its weights in a given layout.
struct Problem {
  dnnl::engine engine;
  Layer layer;
  size_t rows;
  MemoryDesc weights;
  bool relu;
  /// Of what is multiplied. With bf16, `weights` is only the layout of their gradient.
  Type operands = Type::f32;
};

using Forward = dnnl::inner_product_forward::primitive_desc;
using BackwardData = dnnl::inner_product_backward_data::primitive_desc;
using BackwardWeights = dnnl::inner_product_backward_weights::primitive_desc;

Forward plan_forward(const Problem& problem);
BackwardData plan_backward_data(const Problem& problem);
BackwardWeights plan_backward_weights(const Problem& problem);
dnnl::reorder::primitive_desc plan_reorder(const dnnl::engine& engine, const MemoryDesc& from,
                                           const MemoryDesc& to);

/// A primitive with its arguments bound, so that running it builds nothing.
class BoundPrimitive {
 public:
  /// Each argument is a `DNNL_ARG_` constant and an address.
  BoundPrimitive(const dnnl::primitive_desc_base& plan,
                 std::initializer_list<std::pair<int, const float*>> data);

  void bind(int argument, const float* data);
  [[nodiscard]] size_t scratch_floats() const { return scratch_floats_; }
  void operator()(const dnnl::stream& stream) const;

 private:
  dnnl::primitive primitive_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  size_t scratch_floats_ = 0;
};

}  // namespace mlptrain::onednn
