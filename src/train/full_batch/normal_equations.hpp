#pragma once

#include <optional>

#include "train/full_batch/gram.hpp"

namespace mlptrain {

/// The linear least-squares problems of `GaussNewton`, on all ranks. Every function is collective,
/// and only rank 0's results count. Its node alone factors the matrix.
///
/// The step s that minimises |b + J s|^2 + shift |u + s|^2 is
///
///     -(J'J + shift)^-1 (J'b + shift u)   and also   -J' (J J' + shift)^-1 (b - J u) - u
///
/// and the smaller of the two matrices is the one that is formed.
class NormalEquations {
 public:
  /// The references must outlive this.
  NormalEquations(const Recipe& recipe, BatchRows& batch, Team& team);

  /// The number of rows of the smaller matrix.
  static size_t size(const Recipe& recipe);
  static bool is_dual(const Recipe& recipe) { return size(recipe) < recipe.spec.parameter_count(); }

  Losses linearise(std::span<const double> parameters);
  bool factor(double shift);
  /// These two replace the pull by the step.
  void solve(std::span<double> pull);
  Losses correct(const double* point, std::span<double> pull);
  double effective_parameters();

 private:
  Losses solve_dual(const double* point, std::span<double> pull);
  void solve_primal(std::span<const double> projection, std::span<double> pull);

  const Recipe& recipe_;
  BatchRows& batch_;
  Team& team_;
  bool is_root_ = team_.topology().world.is_root();
  bool is_dual_ = is_dual(recipe_);
  std::unique_ptr<Gram> gram_;
  std::optional<linalg::SharedCholesky> cholesky_;
  double shift_ = 0;
  std::vector<double> parameters_;
  std::vector<double> projection_;   // J'r, for the first form
  std::vector<double> multipliers_;  // one for each residual, for the second
};

}  // namespace mlptrain
