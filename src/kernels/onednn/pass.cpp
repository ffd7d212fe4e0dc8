#include "kernels/onednn/pass.hpp"

#include "kernels/simd/activation.hpp"
#include "kernels/simd/arrays.hpp"
#include "kernels/simd/loss.hpp"

namespace mlptrain::onednn {
namespace {

// Enough to amortise a primitive's pass over its weights, and few enough to stay in cache.
constexpr size_t prediction_rows = 256;

// A product, after the conversions of its operands.
using Calls = std::vector<BoundPrimitive>;

// Primitives are planned for one row count. A shorter batch runs with stale rows whose deltas are
// zero, so they add nothing to the gradient.
class OneDnnPass final : public Pass {
 public:
  OneDnnPass(const Layout& layout, const float* parameters)
      : layout_(layout),
        parameters_(parameters),
        stream_(layout.engine),
        is_bf16_(layout.workload.precision == Precision::bf16),
        panels_(simd::panel_rows * (2 * layout.workload.spec.outputs() + 1)) {
    const OneThread one_thread;
    if (is_bf16_) {
      unrounded_ = rows_of(layout.workload.rows, layout.workload.spec.widest()).data();
    }
    training_ = make_forward_plan(layout.workload.rows, layout.layers[0].problem.operands);
    prediction_ = make_forward_plan(prediction_rows, Type::f32);
    for (size_t l = 0; l < layout.layers.size(); ++l) {
      plan_backward(l);
    }
    for (size_t row = 0; row < training_.rows; ++row) {
      output_rows_.push_back(training_.values.back().data() + row * layout.workload.spec.outputs());
    }
    share_scratch();
    warm_up();
  }

  double propagate(const Batch& batch) override {
    const OneThread one_thread;
    forward(training_, batch.rows, layout_.workload.spec.dropout() > 0 ? batch.keys : nullptr);
    const double loss = loss_gradient(batch);
    for (size_t l = backward_data_.size() - 1; l > 0; --l) {
      run(backward_data_[l]);
      if (layout_.workload.keeps_slopes()) {
        simd::scale(slopes_[l - 1].data(), deltas_[l - 1]);
      } else {
        simd::relu_gradient(training_.values[l].data(), deltas_[l - 1]);
      }
    }
    run(backward_data_[0]);
    return loss;
  }

  void gradient(GradientSink& sink) override {
    const OneThread one_thread;
    for (size_t l = 0; l < layout_.layers.size(); ++l) {
      const Range range = layout_.layers[l].range;
      write_gradient(l, sink.open(range));
      sink.close(range);
    }
  }

  void predict(Rows rows, float* outputs) override {
    const OneThread one_thread;
    while (!rows.empty()) {
      const size_t count = std::min(rows.size(), prediction_.rows);
      forward(prediction_, rows.first(count));
      outputs = std::copy_n(prediction_.values.back().data(),
                            count * layout_.workload.spec.outputs(), outputs);
      rows = rows.subspan(count);
    }
  }

 private:
  // The forward primitives for one row count, and the values between them.
  struct ForwardPlan {
    size_t rows = 0;
    std::vector<std::span<float>> values;  // [layer boundary][row][unit]
    std::vector<const float*> operands;    // The values that each layer multiplies.
    std::vector<Calls> calls;
  };

  // Vector loops write whole vectors of rows. An array that `is_rounded` at once needs no memory of
  // its own.
  std::span<float> rows_of(size_t rows, size_t width, bool is_rounded = false) {
    const size_t size = round_up(rows, line_floats) * width;
    return {is_rounded ? unrounded_ : memory_.emplace_back(size).data(), size};
  }

  // `data` itself if it is as wanted, or else a copy, whose conversion joins the calls.
  const float* convert(const float* data, const MemoryDesc& from, const MemoryDesc& wanted,
                       Calls& calls) {
    if (from == wanted) {
      return data;
    }
    const float* copy = memory_.emplace_back(divide_up(wanted.get_size(), sizeof(float))).data();
    calls.push_back(BoundPrimitive(plan_reorder(layout_.engine, from, wanted),
                                   {{DNNL_ARG_FROM, data}, {DNNL_ARG_TO, copy}}));
    return copy;
  }

  const float* weights_as(const MemoryDesc& wanted, const PackedLayer& packed, Calls& calls) {
    return convert(parameters_ + packed.range.begin, packed.problem.weights, wanted, calls);
  }

  ForwardPlan make_forward_plan(size_t rows, Type operands) {
    const NetworkSpec& spec = layout_.workload.spec;
    ForwardPlan plan{rows};
    for (const Layer& layer : spec.layers()) {
      plan.values.push_back(rows_of(rows, layer.inputs, operands == Type::bf16));
    }
    plan.values.push_back(rows_of(rows, spec.outputs()));
    for (size_t l = 0; l < layout_.layers.size(); ++l) {
      const PackedLayer& packed = layout_.layers[l];
      Problem problem = packed.problem;
      if (std::exchange(problem.operands, operands) != operands) {
        problem.weights = matrix(problem.layer.outputs, problem.layer.inputs, Order::any);
      }
      problem.rows = rows;
      const Forward product = plan_forward(problem);
      Calls& calls = plan.calls.emplace_back();
      plan.operands.push_back(convert(plan.values[l].data(), matrix(rows, problem.layer.inputs),
                                      product.src_desc(), calls));
      const float* weights = weights_as(product.weights_desc(), packed, calls);
      calls.push_back(BoundPrimitive(product, {{DNNL_ARG_SRC, plan.operands[l]},
                                               {DNNL_ARG_WEIGHTS, weights},
                                               {DNNL_ARG_BIAS, parameters_ + packed.biases_at},
                                               {DNNL_ARG_DST, plan.values[l + 1].data()}}));
    }
    return plan;
  }

  void plan_backward(size_t layer) {
    const PackedLayer& packed = layout_.layers[layer];
    const Problem& problem = packed.problem;
    const size_t units = problem.layer.outputs;
    deltas_.push_back(rows_of(problem.rows, units, is_bf16_));
    slopes_.push_back(rows_of(layout_.workload.keeps_slopes() ? problem.rows : 0, units));
    const BackwardWeights gradient = plan_backward_weights(problem);
    Calls& calls = backward_data_.emplace_back();
    const float* deltas = convert(deltas_[layer].data(), matrix(problem.rows, units),
                                  gradient.diff_dst_desc(), calls);
    backward_weights_.push_back(BoundPrimitive(gradient, {{DNNL_ARG_SRC, training_.operands[layer]},
                                                          {DNNL_ARG_DIFF_DST, deltas},
                                                          {DNNL_ARG_DIFF_WEIGHTS, nullptr},
                                                          {DNNL_ARG_DIFF_BIAS, nullptr}}));
    if (layer > 0) {
      const BackwardData product = plan_backward_data(problem);
      const float* weights = weights_as(product.weights_desc(), packed, calls);
      calls.push_back(BoundPrimitive(product, {{DNNL_ARG_DIFF_DST, deltas},
                                               {DNNL_ARG_WEIGHTS, weights},
                                               {DNNL_ARG_DIFF_SRC, deltas_[layer - 1].data()}}));
    }
  }

  // One primitive runs at a time, so one scratchpad serves all and stays in cache.
  void share_scratch() {
    const auto for_each_call = [&](const auto& visit) {
      for (auto* layers : {&training_.calls, &prediction_.calls, &backward_data_}) {
        for (Calls& calls : *layers) {
          std::ranges::for_each(calls, visit);
        }
      }
      std::ranges::for_each(backward_weights_, visit);
    };
    size_t floats = 0;
    for_each_call([&](BoundPrimitive& call) { floats = std::max(floats, call.scratch_floats()); });
    const float* scratch = memory_.emplace_back(floats).data();
    for_each_call([&](BoundPrimitive& call) { call.bind(DNNL_ARG_SCRATCHPAD, scratch); });
  }

  void run(const Calls& calls) const {
    for (const BoundPrimitive& call : calls) {
      call(stream_);
    }
  }

  // Some primitives generate their code only when they first run, which takes a tenth of a second.
  void warm_up() {
    forward(training_, {});
    for (size_t l = 0; l < layout_.layers.size(); ++l) {
      run(backward_data_[l]);
      const Buffer gradient(layout_.layers[l].range.size());
      write_gradient(l, gradient.data());
    }
  }

  void forward(const ForwardPlan& plan, Rows rows, const std::uint32_t* keys = nullptr) {
    const Workload& workload = layout_.workload;
    float* inputs = plan.values.front().data();
    for (const float* row : rows) {
      inputs = std::copy_n(row, workload.spec.inputs(), inputs);
    }
    for (size_t l = 0; l < plan.calls.size(); ++l) {
      run(plan.calls[l]);
      if (workload.keeps_slopes() && l + 1 < plan.calls.size()) {
        const std::span values = plan.values[l + 1];
        simd::activate(workload.spec.activation(), values,
                       &plan == &training_ ? slopes_[l].data() : nullptr);
        if (keys != nullptr) {
          simd::dropout_rows({Dropout(workload.spec.dropout()),
                              {keys, rows.size()},
                              workload.spec.units_of(l),
                              values.data(),
                              slopes_[l].data()});
        }
      }
    }
  }

  double loss_gradient(const Batch& batch) {
    const Workload& workload = layout_.workload;
    const size_t units = workload.spec.outputs();
    const Range target_columns{workload.spec.inputs(),
                               workload.spec.inputs() + workload.objective.columns(units)};
    const simd::Panel outputs{panels_.data(), simd::panel_rows};
    const simd::Panel targets = outputs.from(units);
    const std::span deltas = deltas_.back();
    double loss = 0;
    for (size_t first = 0; first < batch.rows.size(); first += simd::panel_rows) {
      const size_t count = std::min(simd::panel_rows, batch.rows.size() - first);
      simd::gather(Rows(output_rows_).subspan(first, count), {0, units}, outputs);
      simd::gather(batch.rows.subspan(first, count), target_columns, targets);
      loss += simd::loss_gradient(workload.objective,
                                  {outputs, targets, units, count, batch.global_rows});
      simd::scatter(outputs, units, count, &deltas[first * units], units);
    }
    const std::span unused = deltas.subspan(batch.rows.size() * units);
    std::fill(unused.begin(), unused.end(), 0.0F);
    return loss;
  }

  void write_gradient(size_t layer, float* weights) {
    const PackedLayer& packed = layout_.layers[layer];
    float* biases = weights + (packed.biases_at - packed.range.begin);
    // The memory may hold anything, and the primitive leaves our padding alone.
    std::fill(weights + packed.problem.weights.get_size() / sizeof(float), biases, 0.0F);
    std::fill(biases + packed.problem.layer.outputs, weights + packed.range.size(), 0.0F);
    backward_weights_[layer].bind(DNNL_ARG_DIFF_WEIGHTS, weights);
    backward_weights_[layer].bind(DNNL_ARG_DIFF_BIAS, biases);
    backward_weights_[layer](stream_);
  }

  const Layout& layout_;
  const float* parameters_;
  dnnl::stream stream_;
  bool is_bf16_;
  std::vector<Buffer> memory_;
  float* unrounded_ = nullptr;  // With bf16, each layer's float32 values and deltas in turn.
  ForwardPlan training_;
  ForwardPlan prediction_;
  std::vector<std::span<float>> deltas_;  // [layer][row][output]
  std::vector<std::span<float>> slopes_;  // like `deltas_`, if the workload keeps any
  std::vector<Calls> backward_data_;      // Layer 0 needs no input gradient, and at most converts.
  Calls backward_weights_;
  Buffer panels_;
  std::vector<const float*> output_rows_;
};

}  // namespace

std::unique_ptr<Pass> make_pass(const Layout& layout, const float* parameters) {
  return std::make_unique<OneDnnPass>(layout, parameters);
}

}  // namespace mlptrain::onednn
