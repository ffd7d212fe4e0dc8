#pragma once

#include <tuple>
#include <vector>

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
};

/// All that a run needs to carry on, in a form that depends on no rank count or back end.
struct TrainingState {
  Counters counters;
  std::vector<float> parameters;
  std::vector<float> first_moments;  ///< Empty means zeros.
  std::vector<float> second_moments;

  auto members() { return std::tie(counters, parameters, first_moments, second_moments); }
};

}  // namespace mlptrain
