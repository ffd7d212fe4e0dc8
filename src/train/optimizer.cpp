#include "train/optimizer.hpp"

#include <algorithm>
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

Optimizer::Optimizer(const OptimizerOptions& options, const Order& order)
    : options_(options),
      order_(order),
      log_beta1_(std::log(options.beta1)),
      log_beta2_(std::log(options.beta2)) {}

double Optimizer::rate(size_t step) const {
  const size_t warmup = options_.warmup_steps;
  if (step < warmup) {
    return options_.learning_rate * static_cast<double>(step + 1) / static_cast<double>(warmup);
  }
  if (options_.schedule == Schedule::constant) {
    return options_.learning_rate;
  }
  if (options_.schedule != Schedule::cosine) {
    const size_t interval = options_.cut_every_steps > 0 ? options_.cut_every_steps
                                                         : divide_up(options_.schedule_steps, 3);
    const size_t cuts = options_.schedule == Schedule::step ? (step - warmup) / interval : cuts_;
    return std::max(options_.final_learning_rate,
                    options_.learning_rate * std::pow(options_.cut_factor, cuts));
  }
  if (step >= options_.schedule_steps) {
    return options_.final_learning_rate;
  }
  const double progress =
      static_cast<double>(step - warmup) / static_cast<double>(options_.schedule_steps - warmup);
  return std::lerp(options_.final_learning_rate, options_.learning_rate,
                   (1 + std::cos(std::numbers::pi * progress)) / 2);
}

simd::UpdateStep Optimizer::at(size_t step) const {
  const auto count = static_cast<double>(step + 1);
  const double root = std::sqrt(bias_correction(log_beta2_, count));
  const double rate_now = rate(step);
  const size_t rows =
      options_.l2_per_row ? order_.rows_before(step + 1) - order_.rows_before(step) : 1;
  return {.first_gain = static_cast<float>(1 - options_.beta1),
          .second_gain = static_cast<float>(1 - options_.beta2),
          .step_size = static_cast<float>(rate_now * root / bias_correction(log_beta1_, count)),
          .epsilon = static_cast<float>(options_.epsilon *
                                        (options_.formula == Formula::pytorch ? root : 1)),
          .rate = static_cast<float>(rate_now),
          .is_sgd = options_.name == OptimizerName::sgd,
          .momentum = static_cast<float>(options_.momentum),
          .l2 = static_cast<float>(options_.l2) / static_cast<float>(rows),
          .decay = static_cast<float>(
              options_.name == OptimizerName::adamw ? rate_now * options_.weight_decay : 0)};
}

}  // namespace mlptrain
