#pragma once

#include <numeric>

#include "optim/optimizer.hpp"

/// What a full-batch optimizer works with. All vectors are float64, in plain order. Any call on a
/// `FullBatchLoss` or a `GaussNewton` may throw to abandon the step, so an optimizer changes its
/// parameters and its state only after its last.
namespace mlptrain {

/// Means over all training rows, without any penalty on the parameters.
struct Losses {
  double weighted = 0;  ///< What training minimises.
  double plain = 0;     ///< What it reports.
};

/// The weighted loss near a point, as |r + J s|^2 for a step s, with residuals r and Jacobian J.
class GaussNewton {
 public:
  virtual ~GaussNewton() = default;
  /// The rows times the outputs and partials.
  [[nodiscard]] virtual double residuals() const = 0;
  /// Moves the model to this point, and returns the losses there.
  virtual Losses linearise(std::span<const double> parameters) = 0;
  /// Prepares the three calls below for this shift. Returns false if the matrix is singular.
  virtual bool factor(double shift) = 0;
  /// Replaces the pull by the step s that minimises |r + J s|^2 + shift |pull + s|^2.
  virtual void solve(std::span<double> pull) = 0;
  /// The same with the residuals of another point, whose losses it returns. J stays as it is.
  virtual Losses correct(std::span<const double> point, std::span<double> pull) = 0;
  /// How many directions the data decides, rather than the shift.
  virtual double effective_parameters() = 0;
};

class FullBatchLoss {
 public:
  virtual ~FullBatchLoss() = default;
  /// Also writes the weighted loss's gradient, unless that span is empty.
  virtual Losses evaluate(std::span<const double> parameters, std::span<double> gradient) = 0;
  /// Only for a type of optimizer that `uses_jacobian`.
  virtual GaussNewton& gauss_newton() = 0;
};

/// Why no step could be taken, now or later. The parameters are then the best so far.
enum class Stall { none, no_descent, singular, line_search };

struct StepResult {
  double loss = 0;  ///< The plain one, after the step.
  Stall stall = Stall::none;
};

/// Takes a whole step from losses, gradients and linear models on all rows.
class FullBatchOptimizer {
 public:
  virtual ~FullBatchOptimizer() = default;
  virtual StepResult step(const Step& step, FullBatchLoss& loss, std::span<double> parameters,
                          std::span<const std::span<double>> state) = 0;
};

inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

/// to += factor * values
inline void add_multiple(double factor, std::span<const double> values, std::span<double> to) {
  for (size_t i = 0; i < to.size(); ++i) {
    to[i] += factor * values[i];
  }
}

}  // namespace mlptrain
