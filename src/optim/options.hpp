#pragma once

#include "base/range.hpp"

namespace mlptrain {

struct OptimizerType;
extern const OptimizerType adam_optimizer;

enum class Schedule { constant, cosine, step, plateau };
/// Whether Adam's epsilon is added to the root after its bias correction, or before.
enum class Formula { pytorch, keras };

/// The keys of `[optimizer]`, which config/keys.cpp explains.
struct OptimizerOptions {
  const OptimizerType* type = &adam_optimizer;
  double learning_rate = 0;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  Formula formula = Formula::pytorch;
  double momentum = 0;
  double weight_decay = 0;
  double l2 = 0;
  bool l2_per_row = false;
  double clip_norm = 0;
  double ema_decay = 0;
  double damping = 0;
  double damping_decrease = 0;
  double damping_increase = 0;
  bool geodesic = false;
  bool bayesian = false;
  Schedule schedule = Schedule::constant;
  size_t warmup_steps = 0;
  size_t schedule_steps = 0;
  double final_learning_rate = 0;
  double cut_factor = 0;
  size_t cut_every_steps = 0;  ///< 0 stands for a third of `schedule_steps`.
  size_t cut_patience = 0;
};

/// The rate of a step, which is counted from 0, after this many cuts on plateaus.
double learning_rate(const OptimizerOptions& options, size_t step, size_t plateau_cuts = 0);

}  // namespace mlptrain
