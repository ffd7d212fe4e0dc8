#include "train/optimizer.hpp"

#include <cmath>
#include <numbers>

namespace mlptrain {
namespace {

// 1 - beta^count. Beyond the cut-off it is 1 in double anyway, and the call would be the slowest
// part of a tiny network's update.
double bias_correction(double log_beta, double count) {
  return count * log_beta < -40 ? 1 : 1 - std::exp(count * log_beta);
}

}  // namespace

Optimizer::Optimizer(const OptimizerOptions& options)
    : options_(options), log_beta1_(std::log(options.beta1)), log_beta2_(std::log(options.beta2)) {}

double Optimizer::rate(size_t step) const {
  const size_t warmup = options_.warmup_steps;
  if (step < warmup) {
    return options_.learning_rate * static_cast<double>(step + 1) / static_cast<double>(warmup);
  }
  if (options_.schedule == Schedule::constant) {
    return options_.learning_rate;
  }
  if (step >= options_.schedule_steps) {
    return options_.final_learning_rate;
  }
  const double progress =
      static_cast<double>(step - warmup) / static_cast<double>(options_.schedule_steps - warmup);
  return std::lerp(options_.final_learning_rate, options_.learning_rate,
                   (1 + std::cos(std::numbers::pi * progress)) / 2);
}

simd::AdamStep Optimizer::at(size_t step) const {
  const auto count = static_cast<double>(step + 1);
  const double root = std::sqrt(bias_correction(log_beta2_, count));
  const double rate_now = rate(step);
  return {.first_gain = static_cast<float>(1 - options_.beta1),
          .second_gain = static_cast<float>(1 - options_.beta2),
          .step_size = static_cast<float>(rate_now * root / bias_correction(log_beta1_, count)),
          .epsilon = static_cast<float>(options_.epsilon * root),
          .rate = static_cast<float>(rate_now)};
}

}  // namespace mlptrain
