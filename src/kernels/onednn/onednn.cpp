#include <fmt/ranges.h>

#include <set>

#include "base/buffer.hpp"
#include "kernels/backend.hpp"
#include "kernels/onednn/primitives.hpp"
#include "kernels/simd/activation.hpp"
#include "kernels/simd/arrays.hpp"
#include "kernels/simd/loss.hpp"

namespace mlptrain {
namespace onednn {
namespace {

// A layer among the packed parameters: its weights in the primitives' layout, then its biases.
struct PackedLayer {
  Problem problem;
  Range range;
  size_t biases_at;
};

// Everything that the oneDNN back end decides before the first step.
struct Layout {
  Workload workload;
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  std::vector<PackedLayer> layers;
  std::string implementations;
};

// All three primitives must work on one layout, or every step would have to reorder the weights
// and their gradient. If all prefer the same one, that is the fastest.
MemoryDesc weights_layout(Problem problem) {
  const Layer& layer = problem.layer;
  problem.weights = matrix(layer.outputs, layer.inputs, Order::any);
  const MemoryDesc preferred = plan_forward(problem).weights_desc();
  const bool agreed = plan_backward_data(problem).weights_desc() == preferred &&
                      plan_backward_weights(problem).diff_weights_desc() == preferred;
  return agreed ? preferred : matrix(layer.outputs, layer.inputs);
}

Layout plan_layout(const Workload& workload) {
  Layout layout{workload};
  const OneThread one_thread;
  LayoutBuilder packed;
  std::set<std::string> names;
  for (const Layer& layer : workload.spec.layers()) {
    Problem problem{layout.engine,
                    layer,
                    workload.rows,
                    {},
                    &layer != &workload.spec.layers().back() && !workload.keeps_slopes()};
    problem.weights = weights_layout(problem);
    const size_t weights_at = packed.take(problem.weights.get_size() / sizeof(float));
    const size_t biases_at = packed.take(layer.outputs);
    layout.layers.push_back({problem, {weights_at, packed.size()}, biases_at});
    names.insert(plan_forward(problem).impl_info_str());
  }
  layout.implementations = fmt::format("{}", fmt::join(names, ", "));
  return layout;
}

// Enough to amortise a primitive's pass over its weights, and few enough to stay in cache.
constexpr size_t prediction_rows = 256;

// Vector loops write whole vectors of rows.
Buffer rows_of(size_t rows, size_t width) {
  return Buffer(round_up(rows, line_floats) * width);
}

// Primitives are planned for one row count. A shorter batch runs with stale rows whose deltas are
// zero, so they add nothing to the gradient.
class OneDnnPass final : public Pass {
 public:
  OneDnnPass(const Layout& layout, const float* parameters)
      : layout_(layout),
        parameters_(parameters),
        stream_(layout.engine),
        training_(make_forward_plan(layout.workload.rows)),
        prediction_(make_forward_plan(prediction_rows)),
        panels_(simd::panel_rows * (2 * layout.workload.spec.outputs() + 1)) {
    const OneThread one_thread;
    for (size_t l = 0; l < layout.layers.size(); ++l) {
      const Problem& problem = layout.layers[l].problem;
      deltas_.push_back(rows_of(problem.rows, problem.layer.outputs));
      slopes_.push_back(
          rows_of(layout.workload.keeps_slopes() ? problem.rows : 0, problem.layer.outputs));
      backward_weights_.push_back(BoundPrimitive(plan_backward_weights(problem),
                                                 {{DNNL_ARG_SRC, training_.values[l].data()},
                                                  {DNNL_ARG_DIFF_DST, deltas_[l].data()},
                                                  {DNNL_ARG_DIFF_WEIGHTS, nullptr},
                                                  {DNNL_ARG_DIFF_BIAS, nullptr}}));
      if (l > 0) {
        backward_data_.push_back(
            BoundPrimitive(plan_backward_data(problem),
                           {{DNNL_ARG_DIFF_DST, deltas_[l].data()},
                            {DNNL_ARG_WEIGHTS, parameters + layout.layers[l].range.begin},
                            {DNNL_ARG_DIFF_SRC, deltas_[l - 1].data()}}));
      }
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
    for (size_t l = backward_data_.size(); l > 0; --l) {
      backward_data_[l - 1](stream_);
      if (layout_.workload.keeps_slopes()) {
        simd::scale(slopes_[l - 1].data(), deltas_[l - 1].span());
      } else {
        simd::relu_gradient(training_.values[l].data(), deltas_[l - 1].span());
      }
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
      outputs = std::copy_n(prediction_.values.back().data(),
                            count * layout_.workload.spec.outputs(), outputs);
      rows = rows.subspan(count);
    }
  }

 private:
  // The forward primitives for one row count, and the values between them.
  struct ForwardPlan {
    size_t rows;
    std::vector<Buffer> values;  // [layer boundary][row][unit]
    std::vector<BoundPrimitive> calls;
  };

  [[nodiscard]] ForwardPlan make_forward_plan(size_t rows) const {
    const OneThread one_thread;
    ForwardPlan plan{rows, {}, {}};
    for (const size_t width : layout_.workload.spec.widths()) {
      plan.values.push_back(rows_of(rows, width));
    }
    for (size_t l = 0; l < layout_.layers.size(); ++l) {
      const PackedLayer& packed = layout_.layers[l];
      Problem problem = packed.problem;
      problem.rows = rows;
      plan.calls.push_back(BoundPrimitive(plan_forward(problem),
                                          {{DNNL_ARG_SRC, plan.values[l].data()},
                                           {DNNL_ARG_WEIGHTS, parameters_ + packed.range.begin},
                                           {DNNL_ARG_BIAS, parameters_ + packed.biases_at},
                                           {DNNL_ARG_DST, plan.values[l + 1].data()}}));
    }
    return plan;
  }

  // One primitive runs at a time, so one scratchpad serves all and stays in cache.
  void share_scratch() {
    std::vector<BoundPrimitive*> all;
    size_t floats = 0;
    for (auto* calls :
         {&training_.calls, &prediction_.calls, &backward_data_, &backward_weights_}) {
      for (BoundPrimitive& call : *calls) {
        all.push_back(&call);
        floats = std::max(floats, call.scratch_floats());
      }
    }
    scratch_.resize(floats);
    for (BoundPrimitive* call : all) {
      call->bind(DNNL_ARG_SCRATCHPAD, scratch_.data());
    }
  }

  // Some primitives generate their code only when they first run, which takes a tenth of a second.
  void warm_up() {
    forward(training_, {});
    for (const BoundPrimitive& call : backward_data_) {
      call(stream_);
    }
    for (size_t l = 0; l < layout_.layers.size(); ++l) {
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
      plan.calls[l](stream_);
      if (workload.keeps_slopes() && l + 1 < plan.calls.size()) {
        const std::span values = plan.values[l + 1].span();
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
    const std::span deltas = deltas_.back().span();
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
  ForwardPlan training_;
  ForwardPlan prediction_;
  std::vector<Buffer> deltas_;                 // [layer][row][output]
  std::vector<Buffer> slopes_;                 // like `deltas_`, if the workload keeps any
  std::vector<BoundPrimitive> backward_data_;  // [layer - 1]: layer 0 needs no input gradient
  std::vector<BoundPrimitive> backward_weights_;
  Buffer scratch_;
  Buffer panels_;
  std::vector<const float*> output_rows_;
};

class OneDnnBackend final : public Backend {
 public:
  explicit OneDnnBackend(const Workload& workload) : layout_(plan_layout(workload)) {}

  [[nodiscard]] std::string name() const override { return "onednn"; }
  [[nodiscard]] std::string kernels() const override {
    return onednn_version() + ": " + layout_.implementations;
  }
  [[nodiscard]] bool is_unoptimised() const override {
    return layout_.implementations.find("ref") != std::string::npos;
  }
  [[nodiscard]] size_t packed_floats() const override { return layout_.layers.back().range.end; }
  [[nodiscard]] Range layer_range(size_t layer) const override {
    return layout_.layers[layer].range;
  }
  [[nodiscard]] size_t longest_range() const override {
    const auto size = [](const PackedLayer& packed) { return packed.range.size(); };
    return size(*std::ranges::max_element(layout_.layers, {}, size));
  }

  void pack(std::span<const float> plain, float* packed) const override {
    for (const PackedLayer& place : layout_.layers) {
      const Layer& layer = place.problem.layer;
      reorder(view(matrix(layer.outputs, layer.inputs), &plain[layer.weights_at]),
              view(place.problem.weights, packed + place.range.begin));
      std::copy_n(&plain[layer.biases_at()], layer.outputs, packed + place.biases_at);
    }
  }

  void unpack(const float* packed, std::span<float> plain) const override {
    for (const PackedLayer& place : layout_.layers) {
      const Layer& layer = place.problem.layer;
      reorder(view(place.problem.weights, packed + place.range.begin),
              view(matrix(layer.outputs, layer.inputs), &plain[layer.weights_at]));
      std::copy_n(packed + place.biases_at, layer.outputs, &plain[layer.biases_at()]);
    }
  }

  [[nodiscard]] std::unique_ptr<Pass> make_pass(const float* parameters, Pool) const override {
    return std::make_unique<OneDnnPass>(layout_, parameters);
  }

 private:
  [[nodiscard]] dnnl::memory view(const MemoryDesc& desc, const float* data) const {
    return {desc, layout_.engine, const_cast<float*>(data)};
  }

  void reorder(dnnl::memory from, dnnl::memory to) const {
    const OneThread one_thread;
    dnnl::stream stream(layout_.engine);
    dnnl::reorder(from, to).execute(stream, from, to);
    stream.wait();
  }

  Layout layout_;
};

}  // namespace
}  // namespace onednn

std::unique_ptr<Backend> make_onednn_backend(const Workload& workload) {
  return std::make_unique<onednn::OneDnnBackend>(workload);
}

std::string onednn_version() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("oneDNN {}.{}.{}", version.major, version.minor, version.patch);
}

}  // namespace mlptrain
