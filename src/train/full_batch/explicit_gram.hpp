#pragma once

#include "train/full_batch/gram.hpp"

/// The row of J for a partial is a sum of two outer products in each layer. Up to three outputs,
/// the factored forms would then cost more than forming the rows, which these two do.
namespace mlptrain {

/// J'J, from a panel of J's rows at a time.
class ExplicitParameterGram final : public Gram {
 public:
  /// Collective over the node. The team must outlive this.
  ExplicitParameterGram(const Recipe& recipe, Team& team);

  void compute(BatchRows& batch, const double* parameters) override;
  void fill(Range columns, double* strip) const override;

 private:
  [[nodiscard]] double* panel_of(size_t member) const;
  void add_round(Team::Member& member) const;

  size_t size_;
  size_t residuals_per_row_;
  Team& team_;
  SharedDoubles sums_;    // [parameter][parameter], of which the lower triangle counts
  SharedDoubles panels_;  // for each member, its length and then [parameter][row]
};

/// J J', from all of J.
class ExplicitResidualGram final : public Gram {
 public:
  /// Collective over the node. The team must outlive this.
  ExplicitResidualGram(const Recipe& recipe, Team& team);

  void compute(BatchRows& batch, const double* parameters) override;
  void fill(Range columns, double* strip) const override;

 private:
  size_t parameters_;
  size_t residuals_per_row_;
  size_t stride_;
  Team& team_;
  SharedDoubles jacobian_;                   // [residual][parameter]
  std::vector<std::vector<double>> panels_;  // for each thread, [parameter][row]
};

}  // namespace mlptrain
