#include "optim/options.hpp"

#include <cmath>
#include <numbers>

namespace mlptrain {

double learning_rate(const OptimizerOptions& options, size_t step, size_t plateau_cuts) {
  const size_t warmup = options.warmup_steps;
  if (step < warmup) {
    return options.learning_rate * static_cast<double>(step + 1) / static_cast<double>(warmup);
  }
  if (options.schedule == Schedule::constant) {
    return options.learning_rate;
  }
  if (options.schedule != Schedule::cosine) {
    const size_t interval = options.cut_every_steps > 0 ? options.cut_every_steps
                                                        : divide_up(options.schedule_steps, 3);
    const size_t cuts =
        options.schedule == Schedule::step ? (step - warmup) / interval : plateau_cuts;
    return std::max(options.final_learning_rate,
                    options.learning_rate * std::pow(options.cut_factor, cuts));
  }
  if (step >= options.schedule_steps) {
    return options.final_learning_rate;
  }
  const double progress =
      static_cast<double>(step - warmup) / static_cast<double>(options.schedule_steps - warmup);
  return std::lerp(options.final_learning_rate, options.learning_rate,
                   (1 + std::cos(std::numbers::pi * progress)) / 2);
}

}  // namespace mlptrain
