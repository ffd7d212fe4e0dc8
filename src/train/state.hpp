#pragma once

#include <vector>

#include <cmath>
#include "base/range.hpp"

namespace mlptrain {

/// How far a run has come. Every rank has the same counters, apart from the clock.
struct Counters {
  size_t step = 0;
  double seconds = 0;        ///< Spent on steps, over all starts.
  double first_loss = 0;     ///< Of step 0: the yardstick for divergence.
  double reported_loss = 0;  ///< The mean training loss in the last report.
  size_t reported_step = 0;
  double loss_sum = 0;  ///< Over the rows since that report.

  // These count only with early stopping or a plateau schedule.
  double best_loss = HUGE_VAL;
  size_t best_step = 0;
  size_t stale_reports = 0;  ///< Since the best.
  size_t rate_cuts = 0;
};

/// All that a run needs to carry on, in a form that depends on no rank count or back end.
struct TrainingState {
  Counters counters;
  std::vector<float> parameters;
  std::vector<float> first_moments;  ///< Empty means zeros.
  std::vector<float> second_moments;
  std::vector<float> best_parameters;  ///< With early stopping, those of `best_step`.

  void serialize(auto& archive) {
    archive(counters, parameters, first_moments, second_moments, best_parameters);
  }
};

}  // namespace mlptrain
