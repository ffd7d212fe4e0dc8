#pragma once

#include "data/sampler.hpp"
#include "kernels/panel_pass.hpp"
#include "optim/full_batch.hpp"
#include "parallel/team.hpp"
#include "train/deployment.hpp"

namespace mlptrain {

/// One worker's rows of the full batch, which it takes through the network a panel at a time.
///
/// Each output and partial of each row has a residual: its error times the root of its weight in
/// the mean loss. For Huber's loss that weight also shrinks with the error, so that the sum of the
/// squared residuals has the gradient of the loss. Residuals are numbered row by row over all
/// ranks.
class WorkerRows {
 public:
  WorkerRows(const Recipe& recipe, TableView rows, size_t first_row);

  [[nodiscard]] size_t panels() const { return divide_up(rows_.rows, panel_rows_); }
  void forward(size_t panel, const double* parameters);

  // The rest is about that panel.
  [[nodiscard]] PanelPass& pass() { return pass_; }
  /// Among the rows of all ranks.
  [[nodiscard]] Range rows() const { return {first_row_ + panel_.begin, first_row_ + panel_.end}; }
  /// Adds its part to the two losses at `sums`. The pass's seeds become the derivatives of the
  /// weighted one.
  void add_losses(double* sums);
  /// The root of each residual's weight, `[output][row]`, with zeros in the padding.
  PanelPass::Lines weigh_residuals();
  /// Keeps the errors of the outputs, `[output][row]`, and runs the forward pass again at other
  /// parameters, unless they are the same.
  PanelPass::Lines keep_errors_and_move_to(const double* parameters);
  /// After `weigh_residuals`: the pass's deltas become those of one output's residuals.
  void backward_from(size_t output);

 private:
  [[nodiscard]] double error(size_t output, size_t row) const;
  [[nodiscard]] const float* targets(size_t row) const;
  [[nodiscard]] double weight_of(size_t row) const;
  [[nodiscard]] double weight_of(size_t output, size_t row) const;
  [[nodiscard]] float target(size_t output, size_t row) const;

  const Recipe& recipe_;
  TableView rows_;
  size_t first_row_;
  size_t panel_rows_;
  Range panel_;
  PanelPass pass_;
  std::vector<double> roots_;
  std::vector<double> errors_;
  std::vector<double> row_outputs_;
  std::vector<double> row_derivatives_;
};

/// The rows of this rank's workers, and sums over those of all ranks.
class BatchRows {
 public:
  /// Collective over the node. The references must outlive this.
  BatchRows(const Deployment& deployment, const ResidentRows& training, Team& team);

  /// Sums that start with the losses have this many values before the rest.
  static constexpr size_t loss_sums = 2;

  [[nodiscard]] WorkerRows& of(const Team::Member& member) { return workers_[member.thread]; }
  /// That any worker of this node has.
  [[nodiscard]] size_t most_panels() const { return most_panels_; }

  /// Collective. Calls `add(rows, sums)` after the forward pass of each panel, and returns the
  /// total of the first `count` sums, which start as zeros. It holds on rank 0 until the next call.
  /// There is room for a sum for each parameter, and for the losses.
  template <class Add>
  std::span<double> sum(const double* parameters, size_t count, const Add& add) {
    team_.run([&](Team::Member& member) {
      WorkerRows& rows = of(member);
      double* const own = sums_.data() + member.id.index * stride_;
      std::fill_n(own, count, 0.0);
      for (size_t panel = 0; panel < rows.panels() && !member.should_stop(); ++panel) {
        rows.forward(panel, parameters);
        add(rows, own);
      }
      sum_within_node(member, count);
    });
    team_.sum_across_nodes(sums_.span().first(count));
    return sums_.span().first(count);
  }

  /// Collective. On rank 0, returns the losses, and writes the weighted one's gradient unless that
  /// span is empty.
  Losses evaluate(const double* parameters, std::span<double> gradient);

 private:
  void sum_within_node(Team::Member& member, size_t count) const;

  Team& team_;
  size_t stride_;
  SharedDoubles sums_;  // [member][stride]
  std::vector<WorkerRows> workers_;
  size_t most_panels_ = 0;
};

}  // namespace mlptrain
