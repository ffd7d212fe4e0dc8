#pragma once

#include "base/range.hpp"
#include "kernels/simd/adam.hpp"

namespace mlptrain {

enum class Schedule { constant, cosine };

enum class OptimizerName { adam, lamb };

struct OptimizerOptions {
  OptimizerName name = OptimizerName::adam;
  double learning_rate = 0;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  Schedule schedule = Schedule::constant;
  size_t warmup_steps = 0;
  size_t schedule_steps = 0;
  double final_learning_rate = 0;
};

/// Adam as PyTorch defines it. Everything here is a pure function of the step, counted from 0.
class Optimizer {
 public:
  explicit Optimizer(const OptimizerOptions& options);

  [[nodiscard]] double rate(size_t step) const;
  [[nodiscard]] simd::AdamStep at(size_t step) const;

 private:
  OptimizerOptions options_;
  double log_beta1_;
  double log_beta2_;
};

}  // namespace mlptrain
