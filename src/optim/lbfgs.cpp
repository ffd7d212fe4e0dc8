// Limited-memory BFGS: the last few steps, and how each changed the gradient, stand in for the
// inverse of the Hessian.

#include "optim/full_batch.hpp"
#include "optim/line_search.hpp"
#include "optim/registry.hpp"

namespace mlptrain {
namespace {

// A longer history takes fewer steps. A large network's is cut, to save memory and checkpoints.
size_t history_length(const NetworkSpec& spec) {
  return std::clamp<size_t>(1'000'000 / spec.parameter_count(), 10, 50);
}

// The declared arrays. The first two are rings, in which pair n lies at n modulo the length.
struct LbfgsState {
  enum Scalar { pairs, objective, plain_loss, scalar_count };

  std::span<double> steps;
  std::span<double> changes;
  std::span<double> gradient;  // at the present parameters, as the last two scalars are
  std::span<double> scalars;
};

class Lbfgs final : public FullBatchOptimizer {
 public:
  explicit Lbfgs(const NetworkSpec& spec)
      : history_(history_length(spec)),
        is_weight_(spec.ones_for_weights()),
        coefficients_(history_),
        curvatures_(history_),
        gradient_(is_weight_.size()),
        direction_(is_weight_.size()),
        trial_(is_weight_.size()),
        trial_gradient_(is_weight_.size()) {}

  StepResult step(const Step& step, FullBatchLoss& loss, std::span<double> parameters,
                  std::span<const std::span<double>> arrays) override {
    const LbfgsState state{arrays[0], arrays[1], arrays[2], arrays[3]};
    Losses before{state.scalars[LbfgsState::objective], state.scalars[LbfgsState::plain_loss]};
    std::ranges::copy(state.gradient, gradient_.begin());
    if (before.weighted == 0) {
      before = evaluate(loss, step.l2, parameters, gradient_);
    }
    if (!std::isfinite(before.weighted)) {
      return {NAN};
    }
    Losses after;
    const auto probe = [&](double distance) {
      std::ranges::copy(parameters, trial_.begin());
      add_multiple(distance, direction_, trial_);
      after = evaluate(loss, step.l2, trial_, trial_gradient_);
      return LinePoint{distance, after.weighted, dot(trial_gradient_, direction_)};
    };
    // A history that leads nowhere is dropped, and the gradient alone gets one more try.
    for (auto pairs = static_cast<size_t>(state.scalars[LbfgsState::pairs]);; pairs = 0) {
      find_direction(state, pairs);
      const LinePoint start{0, before.weighted, dot(gradient_, direction_)};
      const double first = pairs > 0 ? 1 : 1 / std::sqrt(-start.slope);
      if (start.slope < 0 && search_line(start, first, probe)) {
        commit(state, pairs, after, parameters);
        return {after.plain};
      }
      if (pairs == 0) {
        return {before.plain, Stall::line_search};
      }
    }
  }

 private:
  // With the penalty on the weights.
  Losses evaluate(FullBatchLoss& loss, double l2, std::span<const double> parameters,
                  std::span<double> gradient) const {
    Losses losses = loss.evaluate(parameters, gradient);
    for (size_t i = 0; l2 > 0 && i < parameters.size(); ++i) {
      const double slope = l2 * is_weight_[i] * parameters[i];
      gradient[i] += slope;
      losses.weighted += slope * parameters[i] / 2;
    }
    return losses;
  }

  [[nodiscard]] std::span<double> entry(std::span<double> ring, size_t pair) const {
    return ring.subspan(pair % history_ * gradient_.size(), gradient_.size());
  }

  // The two-loop recursion.
  void find_direction(const LbfgsState& state, size_t pairs) {
    std::ranges::transform(gradient_, direction_.begin(), std::negate());
    const size_t oldest = pairs - std::min(pairs, history_);
    for (size_t pair = pairs; pair-- > oldest;) {
      const size_t i = pair - oldest;
      curvatures_[i] = dot(entry(state.steps, pair), entry(state.changes, pair));
      coefficients_[i] = dot(entry(state.steps, pair), direction_) / curvatures_[i];
      add_multiple(-coefficients_[i], entry(state.changes, pair), direction_);
    }
    if (pairs > 0) {
      const std::span<const double> change = entry(state.changes, pairs - 1);
      const double scale = curvatures_[pairs - 1 - oldest] / dot(change, change);
      std::ranges::for_each(direction_, [&](double& value) { value *= scale; });
    }
    for (size_t pair = oldest; pair < pairs; ++pair) {
      const size_t i = pair - oldest;
      const double correction = dot(entry(state.changes, pair), direction_) / curvatures_[i];
      add_multiple(coefficients_[i] - correction, entry(state.steps, pair), direction_);
    }
  }

  // Moves to the trial point. A pair without positive curvature would spoil later directions.
  void commit(const LbfgsState& state, size_t pairs, const Losses& losses,
              std::span<double> parameters) {
    std::ranges::transform(trial_, parameters, direction_.begin(), std::minus());
    std::ranges::transform(trial_gradient_, gradient_, gradient_.begin(), std::minus());
    if (dot(direction_, gradient_) > 1e-12 * dot(gradient_, gradient_)) {
      std::ranges::copy(direction_, entry(state.steps, pairs).begin());
      std::ranges::copy(gradient_, entry(state.changes, pairs++).begin());
    }
    std::ranges::copy(trial_, parameters.begin());
    std::ranges::copy(trial_gradient_, state.gradient.begin());
    state.scalars[LbfgsState::pairs] = static_cast<double>(pairs);
    state.scalars[LbfgsState::objective] = losses.weighted;
    state.scalars[LbfgsState::plain_loss] = losses.plain;
  }

  size_t history_;
  std::vector<float> is_weight_;
  std::vector<double> coefficients_;
  std::vector<double> curvatures_;
  std::vector<double> gradient_;
  std::vector<double> direction_;
  std::vector<double> trial_;
  std::vector<double> trial_gradient_;
};

std::vector<StateArray> lbfgs_state(const NetworkSpec& spec) {
  const size_t ring = history_length(spec) * spec.parameter_count();
  return {{"steps", ring},
          {"gradient_changes", ring},
          {"gradient"},
          {"pairs_and_losses", LbfgsState::scalar_count}};
}

std::unique_ptr<FullBatchOptimizer> make_lbfgs(const OptimizerOptions&, const NetworkSpec& spec) {
  return std::make_unique<Lbfgs>(spec);
}

}  // namespace

const OptimizerType lbfgs_optimizer{"lbfgs", "L-BFGS", lbfgs_state, make_lbfgs};

}  // namespace mlptrain
