#include "train/full_batch/batch_rows.hpp"

#include <cmath>

namespace mlptrain {
namespace {

// Panels of equal length, so that workers who meet after each have the same to do.
size_t even_panel_rows(size_t rows) {
  const size_t panels = std::max<size_t>(1, divide_up(rows, PanelPass::most_rows));
  return round_up(std::max<size_t>(1, divide_up(rows, panels)), simd::line_grain);
}

// A full batch has a slot for each row of each shard, in order, and one to spare in a short shard.
size_t row_in_slot(const Order& order, size_t slot) {
  const size_t shard = slot / order.slots_per_shard();
  return shard < order.shards ? order.rows_of(shard).begin + slot % order.slots_per_shard()
                              : order.rows;
}

}  // namespace

WorkerRows::WorkerRows(const Recipe& recipe, TableView rows, size_t first_row)
    : recipe_(recipe),
      rows_(rows),
      first_row_(first_row),
      panel_rows_(even_panel_rows(rows.rows)),
      pass_(recipe.spec, recipe.objective),
      roots_(recipe.residuals_per_row() * PanelPass::stride),
      errors_(roots_.size()),
      row_outputs_(recipe.spec.outputs()),
      row_derivatives_(recipe.spec.outputs()) {}

void WorkerRows::forward(size_t panel, const double* parameters) {
  panel_ = {panel * panel_rows_, std::min(rows_.rows, (panel + 1) * panel_rows_)};
  pass_.forward(parameters, rows_.row(panel_.begin), panel_.size(), rows_.width);
}

const float* WorkerRows::targets(size_t row) const {
  return rows_.row(panel_.begin + row) + recipe_.spec.inputs();
}

// The row's share of the mean loss.
double WorkerRows::weight_of(size_t row) const {
  return (recipe_.objective.has_row_weights
              ? targets(row)[target_count(recipe_.objective.loss, recipe_.spec.outputs())]
              : 1.0) /
         static_cast<double>(recipe_.order.rows);
}

// That of one of its outputs or partials, in a regression.
double WorkerRows::weight_of(size_t output, size_t row) const {
  const Objective& objective = recipe_.objective;
  const size_t outputs = recipe_.spec.outputs();
  const double own = output < outputs ? objective.output_weight(output)
                     : std::isnan(target(output, row))
                         ? 0
                         : objective.partial_weight *
                               objective.output_weight(objective.partials[output - outputs].output);
  return weight_of(row) * (own / static_cast<double>(outputs));
}

float WorkerRows::target(size_t output, size_t row) const {
  const size_t outputs = recipe_.spec.outputs();
  return targets(
      row)[output < outputs ? output : recipe_.objective.partials_at(outputs) + output - outputs];
}

double WorkerRows::error(size_t output, size_t row) const {
  return std::isnan(target(output, row)) ? 0 : pass_.outputs()[output][row] - target(output, row);
}

PanelPass::Lines WorkerRows::keep_errors_and_move_to(const double* parameters) {
  const PanelPass::Lines errors{errors_.data(), recipe_.residuals_per_row(), PanelPass::stride};
  for (size_t o = 0; o < errors.count; ++o) {
    for (size_t row = 0; row < panel_.size(); ++row) {
      errors[o][row] = error(o, row);
    }
  }
  if (parameters != pass_.parameters()) {
    forward(panel_.begin / panel_rows_, parameters);
  }
  return errors;
}

void WorkerRows::add_losses(double* sums) {
  const PanelPass::Lines outputs = pass_.outputs().slice({0, recipe_.spec.outputs()});
  const PanelPass::Lines seeds = pass_.seeds();
  Losses losses;
  for (size_t row = 0; row < panel_.size(); ++row) {
    for (size_t o = 0; o < outputs.count; ++o) {
      row_outputs_[o] = outputs[o][row];
    }
    const double weight = weight_of(row);
    const RowLoss loss =
        row_loss(recipe_.objective, row_outputs_, targets(row), row_derivatives_.data());
    losses.weighted += weight * loss.weighted;
    losses.plain += loss.plain;
    for (size_t o = 0; o < outputs.count; ++o) {
      seeds[o][row] = weight * row_derivatives_[o];
    }
    for (size_t o = outputs.count; o < seeds.count; ++o) {
      const ElementLoss of_partial = element_loss(recipe_.objective, error(o, row));
      losses.weighted += weight_of(o, row) * of_partial.loss;
      seeds[o][row] = weight_of(o, row) * of_partial.slope;
    }
  }
  for (size_t o = 0; o < seeds.count; ++o) {
    std::fill(seeds[o] + panel_.size(), seeds[o] + pass_.length(), 0.0);
  }
  sums[0] += losses.weighted;
  sums[1] += losses.plain / static_cast<double>(recipe_.order.rows);
}

PanelPass::Lines WorkerRows::weigh_residuals() {
  const Objective& objective = recipe_.objective;
  const PanelPass::Lines roots{roots_.data(), recipe_.residuals_per_row(), PanelPass::stride};
  for (size_t o = 0; o < roots.count; ++o) {
    for (size_t row = 0; row < panel_.size(); ++row) {
      const double by_error =
          objective.loss == Loss::huber
              ? std::min(1.0, objective.huber_delta / std::abs(error(o, row))) / 2
              : 1;
      roots[o][row] = std::sqrt(weight_of(o, row) * by_error);
    }
    std::fill(roots[o] + panel_.size(), roots[o] + pass_.length(), 0.0);
  }
  return roots;
}

void WorkerRows::backward_from(size_t output) {
  const PanelPass::Lines seeds = pass_.seeds();
  for (size_t o = 0; o < seeds.count; ++o) {
    std::fill_n(seeds[o], pass_.length(), 0.0);
  }
  std::copy_n(&roots_[output * PanelPass::stride], pass_.length(), seeds[output]);
  pass_.backward();
}

BatchRows::BatchRows(const Deployment& deployment, const ResidentRows& training, Team& team)
    : team_(team),
      stride_(round_up(deployment.recipe.spec.parameter_count() + loss_sums, line_floats)),
      sums_(team, team.size() * stride_) {
  const Order& order = deployment.recipe.order;
  for (size_t thread = 0; thread < team.threads(); ++thread) {
    const Range slots = deployment.slots_of(deployment.worker_in_node(thread).index);
    const Range rows{row_in_slot(order, slots.begin), row_in_slot(order, slots.end)};
    const size_t held =
        rows.size() > 0 ? rows.begin - order.rows_of(training.shards.begin).begin : 0;
    workers_.emplace_back(deployment.recipe, training.table.slice({held, held + rows.size()}),
                          rows.begin);
    most_panels_ = std::max(most_panels_, workers_.back().panels());
  }
  most_panels_ = team.topology().node.max(most_panels_);
}

void BatchRows::sum_within_node(Team::Member& member, size_t count) const {
  member.meet();
  const Range slice = share(count, member.id, line_floats);
  double* const total = sums_.data() + slice.begin;
  for (size_t other = 1; other < member.id.count; ++other) {
    std::transform(total, total + slice.size(), total + other * stride_, total, std::plus());
  }
  member.meet();
}

Losses BatchRows::evaluate(const double* parameters, std::span<double> gradient) {
  const auto add = [&](WorkerRows& rows, double* sums) {
    rows.add_losses(sums);
    if (!gradient.empty()) {
      rows.pass().backward();
      rows.pass().add_gradient(sums + loss_sums);
    }
  };
  const std::span<const double> sums = sum(parameters, loss_sums + gradient.size(), add);
  if (!team_.topology().world.is_root()) {
    return {};
  }
  std::ranges::copy(sums.subspan(loss_sums), gradient.begin());
  return {sums[0], sums[1]};
}

}  // namespace mlptrain
