#pragma once

#include <cmath>

#include "optim/optimizer.hpp"

/// What Adam shares with the optimizers that build on it.
namespace mlptrain {

inline std::vector<StateArray> adam_moments(const NetworkSpec&) {
  return {{"first_moments"}, {"second_moments"}};
}

/// The constants of one step, with the bias corrections folded into two of them:
/// `parameter -= step_size * first / (sqrt(second) + epsilon)`.
class AdamStep {
 public:
  explicit AdamStep(const OptimizerOptions& options)
      : first_gain(static_cast<float>(1 - options.beta1)),
        second_gain(static_cast<float>(1 - options.beta2)),
        options_(options) {}

  void set(const Step& next) {
    const auto count = static_cast<double>(next.index + 1);
    const double root = std::sqrt(bias_correction(count * log_beta2_));
    step = next;
    step_size = static_cast<float>(next.rate * root / bias_correction(count * log_beta1_));
    epsilon =
        static_cast<float>(options_.epsilon * (options_.formula == Formula::pytorch ? root : 1));
  }

  Step step;
  float first_gain;
  float second_gain;
  float step_size = 0;
  float epsilon = 0;

 private:
  // 1 - beta^count. Beyond the cut-off it is 1 in double anyway, and `exp` would be the slowest
  // part of a tiny network's update.
  static double bias_correction(double exponent) {
    return exponent < -40 ? 1 : 1 - std::exp(exponent);
  }

  const OptimizerOptions& options_;
  double log_beta1_ = std::log(options_.beta1);
  double log_beta2_ = std::log(options_.beta2);
};

}  // namespace mlptrain
