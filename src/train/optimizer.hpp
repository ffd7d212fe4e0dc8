#pragma once

#include <array>
#include "base/range.hpp"
#include "data/order.hpp"
#include "kernels/simd/update.hpp"

namespace mlptrain {

enum class Schedule { constant, cosine, step, plateau };
enum class OptimizerName { adam, adamw, sgd, lamb };
inline constexpr std::array optimizer_titles{"Adam", "AdamW", "SGD", "LAMB"};
/// Whether Adam's epsilon is added to the root after its bias correction, or before.
enum class Formula { pytorch, keras };

struct OptimizerOptions {
  OptimizerName name = OptimizerName::adam;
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
  Schedule schedule = Schedule::constant;
  size_t warmup_steps = 0;
  size_t schedule_steps = 0;
  double final_learning_rate = 0;
  double cut_factor = 0;
  size_t cut_every_steps = 0;  ///< 0 stands for a third of `schedule_steps`.
  size_t cut_patience = 0;
};

/// The constants of each step, which is counted from 0.
class Optimizer {
 public:
  explicit Optimizer(const OptimizerOptions& options, const Order& order = {});

  /// How often a plateau has cut the rate so far. Apart from this, it holds no state.
  void set_cuts(size_t cuts) { cuts_ = cuts; }

  [[nodiscard]] double rate(size_t step) const;
  [[nodiscard]] simd::UpdateStep at(size_t step) const;

 private:
  OptimizerOptions options_;
  Order order_;
  double log_beta1_;
  double log_beta2_;
  size_t cuts_ = 0;
};

}  // namespace mlptrain
