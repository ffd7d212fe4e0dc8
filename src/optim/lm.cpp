// Levenberg-Marquardt, with the geodesic acceleration of Transtrum and Sethna (2012) and the
// Bayesian regularisation of MacKay (1992).

#include <cmath>

#include "optim/full_batch.hpp"
#include "optim/registry.hpp"

namespace mlptrain {
namespace {

// For each residual. Beyond the greater, a step is lost in the rounding of the parameters.
constexpr double least_damping = 1e-24;
constexpr double most_damping = 1e10;

// Each correction costs about as much as a gradient. The first is half the geodesic acceleration.
constexpr size_t most_corrections = 6;
// Of each correction's length to the one before. Past it, the path bends too much to be followed.
constexpr double most_first_ratio = 0.25;
constexpr double most_later_ratio = 0.8;
// Corrections end once one has brought less than this share of the step's gain.
constexpr double least_gain = 0.3;

// For each residual. The evidence means nothing before the first step, so this stands in.
constexpr double first_ridge = 0.01;

// The entries of the state. Each is 0 before the first step.
enum Scalar { damping_entry, evidence_entry, scalar_entries };

class LevenbergMarquardt final : public FullBatchOptimizer {
 public:
  LevenbergMarquardt(const OptimizerOptions& options, const NetworkSpec& spec)
      : options_(options),
        is_weight_(spec.ones_for_weights()),
        ridges_(is_weight_.size()),
        change_(is_weight_.size()),
        trial_(is_weight_.size()),
        best_(is_weight_.size()) {}

  StepResult step(const Step& step, FullBatchLoss& loss, std::span<double> parameters,
                  std::span<const std::span<double>> state) override {
    const std::span<double> scalars = state[0];
    GaussNewton& model = loss.gauss_newton();
    const Losses losses = model.linearise(parameters);
    if (!std::isfinite(losses.weighted)) {
      return {NAN};
    }
    const double evidence =
        options_.bayesian ? reestimate(model, scalars[evidence_entry], losses, parameters) : 0;
    for (size_t i = 0; i < ridges_.size(); ++i) {
      ridges_[i] = evidence + is_weight_[i] * step.l2 / 2;
    }
    const Losses before = penalised(losses, parameters);

    double damping =
        scalars[damping_entry] > 0 ? scalars[damping_entry] : options_.damping / model.residuals();
    Stall stall = Stall::singular;
    do {
      // The biases get the weights' ridge here too, though not in the pull. To them it is damping.
      if (const double shift = damping + evidence + step.l2 / 2; model.factor(shift)) {
        stall = Stall::no_descent;
        if (const Losses after = try_step(loss, shift, parameters, before);
            after.weighted < before.weighted) {
          std::ranges::copy(best_, parameters.begin());
          scalars[damping_entry] = std::max(least_damping, damping * options_.damping_decrease);
          scalars[evidence_entry] = evidence;
          return {after.plain};
        }
      }
      damping *= options_.damping_increase;
    } while (damping <= most_damping);
    return {before.plain, stall};
  }

 private:
  [[nodiscard]] Losses penalised(Losses losses, std::span<const double> parameters) const {
    for (size_t i = 0; i < parameters.size(); ++i) {
      losses.weighted += ridges_[i] * parameters[i] * parameters[i];
    }
    return losses;
  }

  // The damped step follows the tangent of a curved valley, and so leaves it. Solving again with
  // the residuals where it lands, and the same factor, leads back. Returns the losses of the lowest
  // point that was seen, which it leaves in `best_`.
  Losses try_step(FullBatchLoss& loss, double shift, std::span<const double> parameters,
                  const Losses& before) {
    const auto set_pull = [&] {
      for (size_t i = 0; i < trial_.size(); ++i) {
        change_[i] = ridges_[i] / shift * parameters[i] + (trial_[i] - parameters[i]);
      }
    };
    std::ranges::copy(parameters, trial_.begin());
    set_pull();
    loss.gauss_newton().solve(change_);
    Losses best{HUGE_VAL};
    for (size_t count = 0;; ++count) {
      const double length = std::sqrt(dot(change_, change_));
      add_multiple(1, change_, trial_);
      set_pull();
      const bool is_last = !options_.geodesic || count == most_corrections;
      const Losses losses = penalised(
          is_last ? loss.evaluate(trial_, {}) : loss.gauss_newton().correct(trial_, change_),
          trial_);
      const double ratio = std::sqrt(dot(change_, change_)) / length;
      if (count == 0 && !is_last && !(ratio <= most_first_ratio)) {
        return before;
      }
      const double gain = best.weighted - losses.weighted;
      if (gain > 0) {
        best = losses;
        best_ = trial_;
      }
      const double whole_gain = before.weighted - losses.weighted;
      if (is_last || !(ratio <= most_later_ratio) ||
          (whole_gain > 0 && gain < least_gain * whole_gain)) {
        return best;
      }
    }
  }

  // The ridge on all parameters that makes the data most probable: the noise's variance over the
  // parameters' variance. Each is a sum of squares over the degrees of freedom that fall to it.
  static double reestimate(GaussNewton& model, double ridge, const Losses& losses,
                           std::span<const double> parameters) {
    const double squares = dot(parameters, parameters);
    if (ridge == 0 || !model.factor(ridge)) {
      return ridge == 0 ? first_ridge / model.residuals() : ridge;
    }
    const double fitted = model.effective_parameters();
    const double next = fitted / (model.residuals() - fitted) * losses.weighted / squares;
    return next > 0 && std::isfinite(next) ? next : ridge;
  }

  const OptimizerOptions& options_;
  std::vector<float> is_weight_;
  std::vector<double> ridges_;  // what each parameter's square adds to the loss
  std::vector<double> change_;
  std::vector<double> trial_;
  std::vector<double> best_;
};

std::vector<StateArray> lm_state(const NetworkSpec&) {
  return {{"damping_and_ridge", scalar_entries}};
}

std::unique_ptr<FullBatchOptimizer> make_lm(const OptimizerOptions& options,
                                            const NetworkSpec& spec) {
  return std::make_unique<LevenbergMarquardt>(options, spec);
}

}  // namespace

const OptimizerType lm_optimizer{.name = "lm",
                                 .title = "Levenberg-Marquardt",
                                 .state = lm_state,
                                 .make = make_lm,
                                 .uses_jacobian = true};

}  // namespace mlptrain
