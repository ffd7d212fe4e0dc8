#pragma once

#include "study/session.hpp"
#include "study/trial_queue.hpp"

namespace mlptrain {

/// What the scheduler asks of a group of ranks, which has one trial at a time. Every function that
/// is not const is collective over the group. None throws an agreed error: the other groups would
/// not know of it, so it is kept for the scheduler.
class TrialRunner {
 public:
  virtual ~TrialRunner() = default;

  /// Only the group's root has the trial's arrays. One that cannot start goes into the report.
  virtual void open(Trial trial) = 0;
  [[nodiscard]] virtual bool has_trial() const = 0;
  /// The next checkpoint is due after this long, if not sooner.
  virtual void start_round(double seconds) = 0;
  /// Trains until the trial ends, or the round does. Returns whether the round goes on. It calls
  /// `poll` often, on the main thread, if that is set.
  virtual bool train(const std::function<void()>& poll) = 0;

  /// Of the trial's state, and the seconds that have gone into it.
  [[nodiscard]] virtual std::pair<double, double> paused_floats_and_seconds() const = 0;
  /// Puts the trial's state into the report. It is scored only if this `is_last`.
  virtual void report_paused(bool is_last) = 0;
  /// What has happened since the last call, on the group's root.
  virtual GroupReport take_report() = 0;
  /// What keeps the study from going on, or null.
  [[nodiscard]] virtual std::exception_ptr error() const = 0;
};

/// The one that really trains. The simulator has another.
class Group final : public TrialRunner {
 public:
  /// `queue` is null except on rank 0 of all ranks. The arguments must outlive the group.
  Group(Site site, Study& study, Observer& observer, TrialQueue* queue, TimeSpent& time);

  void open(Trial trial) override;
  [[nodiscard]] bool has_trial() const override { return session_ != nullptr; }
  void start_round(double seconds) override;
  bool train(const std::function<void()>& poll) override;
  [[nodiscard]] std::pair<double, double> paused_floats_and_seconds() const override;
  void report_paused(bool is_last) override;
  GroupReport take_report() override { return std::exchange(report_, {}); }
  [[nodiscard]] std::exception_ptr error() const override { return error_; }

  /// Null without a trial.
  [[nodiscard]] const Deployment* deployment() const {
    return session_ ? &session_->deployment() : nullptr;
  }
  /// Why the first trial that could not start could not, or null.
  [[nodiscard]] const std::exception_ptr& first_refusal() const { return first_refusal_; }
  /// As in a `Progress`.
  [[nodiscard]] double waiting() const { return waiting_; }

 private:
  void refuse(const std::exception_ptr& error);
  bool should_stop();

  Site site_;
  Study& study_;
  Observer& observer_;
  TrialQueue* queue_;
  TimeSpent& time_;
  Trial trial_;  // The session has taken its arrays.
  std::unique_ptr<Session> session_;
  std::function<void()> poll_;

  std::optional<size_t> steps_;  // Counted through all its trials, from where the first began.
  size_t due_step_ = SIZE_MAX;
  double round_seconds_ = 0;
  Stopwatch since_round_;

  double waiting_ = 0;
  GroupReport report_;
  std::exception_ptr error_;
  std::exception_ptr first_refusal_;
};

}  // namespace mlptrain
