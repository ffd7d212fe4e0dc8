#pragma once

#include <optional>

#include "store/logger.hpp"

namespace mlptrain::cli {

/// When a run must save because SLURM is about to end its job.
///
/// `SLURM_JOB_END_TIME` is not updated when a job is extended, and outlives the job in `tmux`. So
/// before it stops a run, SLURM is asked.
class JobClock {
 public:
  explicit JobClock(Logger& logger) : logger_(logger) {}

  /// The seconds until it is time to save, or infinity.
  double operator()();

 private:
  void plan_for(double end);

  Logger& logger_;
  std::optional<double> end_;  // These two count from 1970.
  double save_at_ = 0;
};

}  // namespace mlptrain::cli
