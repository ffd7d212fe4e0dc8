// The fused pass for a loss that also holds partial derivatives of the outputs by the inputs.
//
// That part of a row's gradient is a sum of gradients of u'Jv, for the network's Jacobian J, a
// seed u and a direction v. A channel computes one of them in two sweeps: deltas from u, and
// tangents along v. One of u and v is a unit vector. Its sweep comes first and gives the partials,
// whose errors are the other. Then
//
//   - the product of the channel's deltas and tangents adds to each layer's gradient, just as if
//     they were the deltas and inputs of more rows, and
//   - the activation's curvature, times both before they cross it, adds to the panel's own deltas.
//
// So a channel costs as many products as a plain pass.

#include <cmath>

#include "kernels/fused/pass.hpp"
#include "kernels/simd/activation.hpp"
#include "kernels/simd/elementwise.hpp"

namespace mlptrain::fused {
namespace {

// Writes the loss's derivative by one partial in each row, given its values.
void differentiate_loss(const Workload& workload, const PanelView& view, size_t index,
                        const float* values, double global_rows, float* derivatives) {
  const Objective& objective = workload.objective;
  const size_t outputs = workload.spec.outputs();
  const simd::Panel targets = view.inputs(0).from(1 + workload.spec.inputs());
  const float* known = targets.from(objective.partials_at(outputs) + index).data;
  const float* row_weights = targets.from(outputs).data;
  const double weight = objective.partial_weight *
                        objective.output_weight(objective.partials[index].output) /
                        (static_cast<double>(outputs) * global_rows);
  for (size_t row = 0; row < view.rows; ++row) {
    const double error = std::isnan(known[row]) ? 0 : values[row] - known[row];
    const double slope =
        objective.loss == Loss::mse ? 2 * error : element_loss(objective, error).slope;
    derivatives[row] =
        static_cast<float>(weight * slope * (objective.has_row_weights ? row_weights[row] : 1));
  }
}

}  // namespace

// Panels for the units of one hidden layer.
struct FusedPass::SecondOrder {
  std::span<float> curvatures;
  std::span<float> first_sweep;  // the curvatures times what that sweep brought
  std::span<float> sources;      // what the channels add to the deltas
};

// A panel for the partials comes last, where the output layer's three would be.
size_t FusedPass::second_order_floats() const {
  const NetworkSpec& spec = layout_.workload.spec;
  return 3 * spec.units() * layout_.training.rows;
}

FusedPass::SecondOrder FusedPass::second_order(size_t layer) const {
  const Range units = layout_.workload.spec.units_of(layer);
  const size_t size = units.size() * layout_.training.rows;
  float* const start = second_order_.data() + 3 * units.begin * layout_.training.rows;
  return {{start, size}, {start + size, size}, {start + 2 * size, size}};
}

simd::Panel FusedPass::forward_with_curvatures(const PanelView& view) {
  const Activation activation = layout_.workload.spec.activation();
  const size_t last = layout_.matrices.size() - 1;
  for (size_t l = 0; l < last; ++l) {
    const SecondOrder arrays = second_order(l);
    const std::span sums(view.outputs(l).data, arrays.curvatures.size());
    forward_linear(view, l, sums.data());
    simd::curvatures(activation, sums, arrays.curvatures.data());
    simd::activate(activation, sums, view.slopes(l));
    std::ranges::fill(arrays.sources, 0.0F);
  }
  forward_linear(view, last, view.outputs(last).data);
  return view.outputs(last);
}

void FusedPass::backward_with_partials(const PanelView& view, size_t global_rows) {
  const NetworkSpec& spec = layout_.workload.spec;
  const size_t last = layout_.matrices.size() - 1;
  const size_t stride = layout_.training.rows;
  const bool by_output = layout_.channel_per_output;
  const simd::Panel partials{second_order(last).curvatures.data(), stride};
  PanelView channel = view;
  const auto run = [&](const Channel& planned) {
    const simd::Panel seeds = channel.deltas(last);
    const simd::Panel directions = channel.inputs(0).from(1);
    std::fill_n(seeds.data, spec.outputs() * stride, 0.0F);
    std::fill_n((by_output ? seeds : directions).from(planned.unit).data, stride, 1.0F);
    by_output ? sweep_backward(view, channel) : sweep_forward(view, channel);
    by_output ? backward_linear(channel, 0, partials.data)
              : forward_linear(channel, last, partials.data);
    for (const size_t index : planned.partials) {
      const Partial partial = layout_.workload.objective.partials[index];
      const size_t unit = by_output ? partial.input : partial.output;
      differentiate_loss(layout_.workload, view, index, partials.from(unit).data,
                         static_cast<double>(global_rows),
                         (by_output ? directions : seeds).from(unit).data);
    }
    by_output ? sweep_forward(view, channel) : sweep_backward(view, channel);
  };
  for (const Channel& planned : layout_.channels) {
    channel.memory += layout_.training.floats;
    run(planned);
  }
  transpose(view, last);
  for (size_t l = last; l > 0; --l) {
    const std::span<float> sources = second_order(l - 1).sources;
    const std::span deltas(view.deltas(l - 1).data, sources.size());
    backward_linear(view, l, deltas.data());
    simd::multiply_add_each(deltas.data(), view.slopes(l - 1), sources.data(), deltas);
    transpose(view, l - 1);
  }
}

// From the channel's direction to the tangents of every layer's inputs.
void FusedPass::sweep_forward(const PanelView& view, const PanelView& channel) {
  for (size_t l = 0; l < layout_.matrices.size(); ++l) {
    if (l > 0) {
      forward_linear(channel, l - 1, channel.outputs(l - 1).data);
      cross_activation(view, l - 1, channel.outputs(l - 1).data, !layout_.channel_per_output);
    }
    if (!layout_.matrices[l].line_per_input) {
      transpose(channel, l);
    }
  }
}

// From the channel's seeds to the deltas of every layer.
void FusedPass::sweep_backward(const PanelView& view, const PanelView& channel) {
  for (size_t l = layout_.matrices.size(); l-- > 0;) {
    if (l + 1 < layout_.matrices.size()) {
      backward_linear(channel, l + 1, channel.deltas(l).data);
      cross_activation(view, l, channel.deltas(l).data, layout_.channel_per_output);
    }
    if (layout_.matrices[l].line_per_input) {
      transpose(channel, l);
    }
  }
}

void FusedPass::cross_activation(const PanelView& view, size_t layer, float* values,
                                 bool is_first) const {
  const auto [curvatures, first_sweep, sources] = second_order(layer);
  if (is_first) {
    simd::multiply_each(values, curvatures.data(), first_sweep);
  } else {
    simd::multiply_add_each(values, first_sweep.data(), sources.data(), sources);
  }
  simd::multiply_each(values, view.slopes(layer), {values, sources.size()});
}

void FusedPass::forward_linear(const PanelView& view, size_t layer, float* out) {
  const Matrix& matrix = layout_.matrices[layer];
  simd::Product product{.lines = {0, layout_.workload.spec.layers()[layer].outputs},
                        .columns = layout_.whole_vectors(view.rows),
                        .stride = view.workspace.rows,
                        .out = out,
                        .prefetch = prefetch()};
  matrix.line_per_input ? sum_over_lines(matrix, view.inputs(layer).data, product)
                        : sum_over_columns(matrix, view.inputs(layer).data, product);
}

void FusedPass::backward_linear(const PanelView& view, size_t layer, float* out) {
  const Matrix& matrix = layout_.matrices[layer];
  simd::Product product{.lines = {1, 1 + layout_.workload.spec.layers()[layer].inputs},
                        .columns = layout_.whole_vectors(view.rows),
                        .stride = view.workspace.rows,
                        .out = out,
                        .prefetch = prefetch()};
  matrix.line_per_input ? sum_over_columns(matrix, view.deltas(layer).data, product)
                        : sum_over_lines(matrix, view.deltas(layer).data, product);
}

}  // namespace mlptrain::fused
