#include "kernels/onednn/pass.hpp"

#include "kernels/simd/activation.hpp"
#include "kernels/simd/arrays.hpp"
#include "kernels/simd/loss.hpp"

namespace mlptrain::onednn {
namespace {

// Enough to amortise a primitive's pass over its weights, and few enough to stay in cache.
constexpr size_t prediction_rows = 256;

// Vector loops write whole vectors of rows.
Buffer rows_of(size_t rows, size_t width) {
  return Buffer(round_up(rows, line_floats) * width);
}

}  // namespace

OneDnnPass::OneDnnPass(const Layout& layout, const float* parameters)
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
    backward_weights_.push_back(
        BoundPrimitive(plan_backward_weights(problem), {{DNNL_ARG_SRC, training_.values[l].data()},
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

// Some primitives generate their code only when they first run, which takes a tenth of a second.
void OneDnnPass::warm_up() {
  forward(training_, {});
  for (const BoundPrimitive& call : backward_data_) {
    call(stream_);
  }
  for (size_t l = 0; l < layout_.layers.size(); ++l) {
    const Buffer gradient(layout_.layers[l].range.size());
    write_gradient(l, gradient.data());
  }
}

double OneDnnPass::propagate(const Batch& batch) {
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

void OneDnnPass::gradient(GradientSink& sink) {
  const OneThread one_thread;
  for (size_t l = 0; l < layout_.layers.size(); ++l) {
    const Range range = layout_.layers[l].range;
    write_gradient(l, sink.open(range));
    sink.close(range);
  }
}

void OneDnnPass::write_gradient(size_t layer, float* weights) {
  const PackedLayer& packed = layout_.layers[layer];
  float* biases = weights + (packed.biases_at - packed.range.begin);
  // The memory may hold anything, and the primitive leaves our padding alone.
  std::fill(weights + packed.problem.weights.get_size() / sizeof(float), biases, 0.0F);
  std::fill(biases + packed.problem.layer.outputs, weights + packed.range.size(), 0.0F);
  backward_weights_[layer].bind(DNNL_ARG_DIFF_WEIGHTS, weights);
  backward_weights_[layer].bind(DNNL_ARG_DIFF_BIAS, biases);
  backward_weights_[layer](stream_);
}

void OneDnnPass::predict(Rows rows, float* outputs) {
  const OneThread one_thread;
  while (!rows.empty()) {
    const size_t count = std::min(rows.size(), prediction_.rows);
    forward(prediction_, rows.first(count));
    outputs = std::copy_n(prediction_.values.back().data(), count * layout_.workload.spec.outputs(),
                          outputs);
    rows = rows.subspan(count);
  }
}

OneDnnPass::ForwardPlan OneDnnPass::make_forward_plan(size_t rows) const {
  const OneThread one_thread;
  ForwardPlan plan{rows, {}, {}};
  for (const size_t width : layout_.workload.spec.widths()) {
    plan.values.push_back(rows_of(rows, width));
  }
  for (size_t l = 0; l < layout_.layers.size(); ++l) {
    const PackedLayer& packed = layout_.layers[l];
    Problem problem = packed.problem;
    problem.rows = rows;
    plan.calls.push_back(
        BoundPrimitive(plan_forward(problem), {{DNNL_ARG_SRC, plan.values[l].data()},
                                               {DNNL_ARG_WEIGHTS, parameters_ + packed.range.begin},
                                               {DNNL_ARG_BIAS, parameters_ + packed.biases_at},
                                               {DNNL_ARG_DST, plan.values[l + 1].data()}}));
  }
  return plan;
}

// One primitive runs at a time, so one scratchpad serves all and stays in cache.
void OneDnnPass::share_scratch() {
  std::vector<BoundPrimitive*> all;
  size_t floats = 0;
  for (auto* calls : {&training_.calls, &prediction_.calls, &backward_data_, &backward_weights_}) {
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

void OneDnnPass::forward(const ForwardPlan& plan, Rows rows, const std::uint32_t* keys) {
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

double OneDnnPass::loss_gradient(const Batch& batch) {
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

}  // namespace mlptrain::onednn
