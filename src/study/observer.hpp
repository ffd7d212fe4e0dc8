#pragma once

#include "dataset/plan.hpp"
#include "store/logger.hpp"
#include "store/metrics_log.hpp"

namespace mlptrain {

/// What a start is about to do. The references hold only for the call that passes it.
struct StartInfo {
  const Config& config;
  std::filesystem::path folder;
  const Dataset& dataset;  ///< These three are the first trial's.
  const Recipe& recipe;
  size_t trial_steps;
  const Deployment* deployment;  ///< Of rank 0's first trial. Null if it has none to train.
  bool lacks_shared_memory;      ///< `/dev/shm` is too small for the data.
  size_t ranks;
  size_t groups;
  size_t trials;
  size_t ended_trials;
  size_t steps_taken;  ///< By all trials, in earlier starts.
  Range steps;         ///< Those that `on_progress` will count through, over rank 0's trials.
};

/// The program that runs a study: the command line or the library. Apart from the first two
/// functions, only rank 0's are called.
class Observer : public Logger {
 public:
  /// A rank asks about ten times a second while it trains, so this is also its heartbeat. Once it
  /// has said yes, it must go on doing so.
  virtual bool should_stop() = 0;
  /// The next heartbeat may take this much longer than usual.
  virtual void expect_silence(double seconds) = 0;

  virtual void on_start(const StartInfo& start) = 0;
  virtual void on_progress(const Progress& progress) = 0;
  virtual void on_report(const Progress& progress, const Score& validation) = 0;
};

}  // namespace mlptrain
