#pragma once

#include "study/study.hpp"
#include "train/early_stopping.hpp"

namespace mlptrain {

/// One trial in progress on one group of ranks. It touches no run file. Making one, and every
/// function that is not const, is collective over the group.
class Session {
 public:
  /// It takes the trial's arrays, which only the group's root needs. The references must outlive
  /// the session. `should_stop` is the trainer's.
  Session(const Site& group, const Config& config, Fold& fold, Trial& trial, TimeSpent& time,
          std::function<bool()> should_stop = {},
          double stretch_seconds = LoopOptions().stretch_seconds);

  /// Trains until the trial ends or is paused. Early stopping comes before these callbacks.
  Ending run(const Callbacks& callbacks);
  /// Where it stands, with its arrays on the root. Scoring takes a pass over the validation rows.
  TrialState state(bool is_scored);

  [[nodiscard]] const Loop& loop() const { return loop_; }
  [[nodiscard]] const Deployment& deployment() const { return deployment_; }

 private:
  bool keeps_state_;
  Deployment deployment_;
  std::unique_ptr<DataLoader> loader_;
  Trainer trainer_;
  EarlyStopping early_stopping_;
  CutRateOnPlateau plateau_;
  Callbacks own_callbacks_;
  Loop loop_;
  Ending ending_ = Ending::paused;
};

}  // namespace mlptrain
