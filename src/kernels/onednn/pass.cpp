#include "kernels/onednn/pass.hpp"

#include "kernels/simd/activation.hpp"
#include "kernels/simd/arrays.hpp"
#include "kernels/simd/bf16.hpp"
#include "kernels/simd/loss.hpp"

namespace mlptrain::onednn {
namespace {

// Enough to amortise a primitive's pass over its weights, and few enough to stay in cache.
constexpr size_t prediction_rows = 256;

// A product, after the conversion of its weights.
using Calls = std::vector<BoundPrimitive>;

// Values or deltas as `[row][unit]`, in whole lines of rows for the sake of vector loops.
struct Operand {
  std::span<float> values;
  size_t units;
  float* multiplied;  // What products read: `values`, or with bf16 a rounded copy.

  // Lets `change` see a few rows at a time, which are then rounded while they are in cache.
  void finish(const auto& change) const {
    for (size_t row = 0; row * units < values.size(); row += line_floats) {
      const std::span piece = values.subspan(row * units, line_floats * units);
      change(row, piece);
      if (multiplied != values.data()) {
        simd::round_to_bf16(piece, multiplied + row * units / 2);
      }
    }
  }
  void finish() const {
    finish([](size_t, std::span<float>) {});
  }
};

// Primitives are planned for one row count. A shorter batch runs with stale rows whose deltas are
// zero, so they add nothing to the gradient.
class OneDnnPass final : public Pass {
 public:
  OneDnnPass(const Layout& layout, const float* parameters, bool trains)
      : layout_(layout),
        parameters_(parameters),
        stream_(layout.engine),
        panels_(simd::panel_rows * (2 * layout.workload.spec.outputs() + 1)) {
    const OneThread one_thread;
    prediction_ = make_forward_plan(prediction_rows, Type::f32);
    if (!trains) {
      share_scratch();
      return;
    }
    if (layout.workload.precision == Precision::bf16) {
      unrounded_ = rows_of(layout.workload.rows, layout.workload.spec.widest()).values.data();
    }
    training_ = make_forward_plan(layout.workload.rows, layout.layers[0].problem.operands);
    for (size_t l = 0; l < layout.layers.size(); ++l) {
      plan_backward(l);
    }
    for (size_t row = 0; row < training_.rows; ++row) {
      output_rows_.push_back(&training_.outputs[row * layout.workload.spec.outputs()]);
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
      deltas_[l - 1].finish([&](size_t row, std::span<float> deltas) {
        const size_t at = row * deltas_[l - 1].units;
        if (layout_.workload.keeps_slopes()) {
          simd::scale(&slopes_[l - 1][at], deltas);
        } else {
          simd::relu_gradient(&training_.inputs[l].values[at], deltas);
        }
      });
    }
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
      outputs =
          std::copy_n(prediction_.outputs.data(), count * layout_.workload.spec.outputs(), outputs);
      rows = rows.subspan(count);
    }
  }

 private:
  // The forward primitives for one row count, and the values between them.
  struct ForwardPlan {
    size_t rows = 0;
    std::vector<Operand> inputs;  // of each layer
    std::span<float> outputs;
    std::vector<std::pair<MemoryDesc, const float*>> weights;  // as each layer multiplies them
    std::vector<Calls> calls;
  };

  // Values that are rounded at once need no float32 memory of their own.
  Operand rows_of(size_t rows, size_t units, Type type = Type::f32) {
    const size_t size = round_up(rows, line_floats) * units;
    float* own = memory_.emplace_back(type == Type::bf16 ? size / 2 : size).data();
    return {{type == Type::bf16 ? unrounded_ : own, size}, units, own};
  }

  // The weights themselves if they are as wanted, or else a copy, whose conversion joins the calls.
  const float* weights_as(const MemoryDesc& wanted, const PackedLayer& packed, Calls& calls) {
    const float* weights = parameters_ + packed.range.begin;
    if (packed.problem.weights == wanted) {
      return weights;
    }
    const float* copy = memory_.emplace_back(divide_up(wanted.get_size(), sizeof(float))).data();
    calls.push_back(BoundPrimitive(plan_reorder(layout_.engine, packed.problem.weights, wanted),
                                   {{DNNL_ARG_FROM, weights}, {DNNL_ARG_TO, copy}}));
    return copy;
  }

  ForwardPlan make_forward_plan(size_t rows, Type operands) {
    const NetworkSpec& spec = layout_.workload.spec;
    ForwardPlan plan{rows};
    for (const Layer& layer : spec.layers()) {
      plan.inputs.push_back(rows_of(rows, layer.inputs, operands));
    }
    plan.outputs = rows_of(rows, spec.outputs()).values;
    for (size_t l = 0; l < layout_.layers.size(); ++l) {
      const PackedLayer& packed = layout_.layers[l];
      Problem problem = packed.problem;
      if (std::exchange(problem.operands, operands) != operands) {
        problem.weights = matrix(problem.layer.outputs, problem.layer.inputs, Order::any);
      }
      problem.rows = rows;
      const Forward product = plan_forward(problem);
      Calls& calls = plan.calls.emplace_back();
      const std::span out = l + 1 < plan.inputs.size() ? plan.inputs[l + 1].values : plan.outputs;
      const float* weights = weights_as(product.weights_desc(), packed, calls);
      plan.weights.emplace_back(product.weights_desc(), weights);
      calls.push_back(BoundPrimitive(product, {{DNNL_ARG_SRC, plan.inputs[l].multiplied},
                                               {DNNL_ARG_WEIGHTS, weights},
                                               {DNNL_ARG_BIAS, parameters_ + packed.biases_at},
                                               {DNNL_ARG_DST, out.data()}}));
    }
    return plan;
  }

  void plan_backward(size_t layer) {
    const PackedLayer& packed = layout_.layers[layer];
    const Problem& problem = packed.problem;
    const size_t units = problem.layer.outputs;
    deltas_.push_back(rows_of(problem.rows, units, problem.operands));
    slopes_.push_back(rows_of(layout_.workload.keeps_slopes() ? problem.rows : 0, units).values);
    const BackwardWeights gradient = plan_backward_weights(problem);
    Calls& calls = backward_data_.emplace_back();
    const float* deltas = deltas_[layer].multiplied;
    backward_weights_.push_back(
        BoundPrimitive(gradient, {{DNNL_ARG_SRC, training_.inputs[layer].multiplied},
                                  {DNNL_ARG_DIFF_DST, deltas},
                                  {DNNL_ARG_DIFF_WEIGHTS, nullptr},
                                  {DNNL_ARG_DIFF_BIAS, nullptr}}));
    if (layer > 0) {
      const BackwardData product = plan_backward_data(problem);
      auto [forward_layout, weights] = training_.weights[layer];
      if (forward_layout != product.weights_desc()) {
        weights = weights_as(product.weights_desc(), packed, calls);
      }
      calls.push_back(
          BoundPrimitive(product, {{DNNL_ARG_DIFF_DST, deltas},
                                   {DNNL_ARG_WEIGHTS, weights},
                                   {DNNL_ARG_DIFF_SRC, deltas_[layer - 1].values.data()}}));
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
    const NetworkSpec& spec = layout_.workload.spec;
    float* inputs = plan.inputs.front().values.data();
    for (const float* row : rows) {
      inputs = std::copy_n(row, spec.inputs(), inputs);
    }
    plan.inputs.front().finish();
    for (size_t l = 0; l < plan.calls.size(); ++l) {
      run(plan.calls[l]);
      if (!layout_.workload.keeps_slopes() || l + 1 == plan.calls.size()) {
        continue;
      }
      const Operand& hidden = plan.inputs[l + 1];
      hidden.finish([&](size_t row, std::span<float> values) {
        float* slopes = &plan == &training_ ? &slopes_[l][row * hidden.units] : nullptr;
        simd::activate(spec.activation(), values, slopes);
        if (keys != nullptr && row < rows.size()) {
          simd::dropout_rows({Dropout(spec.dropout()),
                              {keys + row, std::min(line_floats, rows.size() - row)},
                              spec.units_of(l),
                              values.data(),
                              slopes});
        }
      });
    }
  }

  double loss_gradient(const Batch& batch) {
    const Workload& workload = layout_.workload;
    const size_t units = workload.spec.outputs();
    const Range target_columns{workload.spec.inputs(),
                               workload.spec.inputs() + workload.objective.columns(units)};
    const simd::Panel outputs{panels_.data(), simd::panel_rows};
    const simd::Panel targets = outputs.from(units);
    const std::span deltas = deltas_.back().values;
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
    deltas_.back().finish();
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
  std::vector<Buffer> memory_;
  float* unrounded_ = nullptr;  // With bf16, each layer's float32 values and deltas in turn.
  ForwardPlan training_;
  ForwardPlan prediction_;
  std::vector<Operand> deltas_;           // of each layer's outputs
  std::vector<std::span<float>> slopes_;  // like `deltas_`, if the workload keeps any
  std::vector<Calls> backward_data_;      // Layer 0 needs no input gradient, and has no calls.
  Calls backward_weights_;
  Buffer panels_;
  std::vector<const float*> output_rows_;
};

}  // namespace

std::unique_ptr<Pass> make_pass(const Layout& layout, const float* parameters, bool trains) {
  return std::make_unique<OneDnnPass>(layout, parameters, trains);
}

}  // namespace mlptrain::onednn
