#pragma once

#include "store/store.hpp"
#include "study/observer.hpp"
#include "study/session.hpp"

namespace mlptrain {

/// What a group tells rank 0 when a checkpoint is due.
struct GroupReport {
  std::map<size_t, TrialState> trials;  ///< Those that it has worked on, by their index.
  std::vector<MetricsRow> metrics;

  void serialize(auto& archive) { archive(trials, metrics); }
};

/// Ranks that train their queue of trials one after another. Making one, and every function that is
/// not const, is collective over the group. None throws an agreed error: the other groups would not
/// know of it, so it is kept for the scheduler.
class Group {
 public:
  /// Opens the first trial that can start. `store` is null except on rank 0 of all ranks, whose
  /// metrics go there at once. The references must outlive the group.
  Group(Site site, Study& study, std::vector<Trial> queue, Observer& observer, Store* store);

  /// Trains until the queue is empty, a checkpoint is due, or a rank is asked to stop.
  void train(double seconds);
  /// What has happened since the last call, on the group's root. A paused trial is scored only if
  /// this report `is_last`.
  GroupReport report(bool is_last);

  [[nodiscard]] const Session* session() const { return session_.get(); }
  /// What keeps the study from going on, or null.
  [[nodiscard]] const std::exception_ptr& error() const { return error_; }
  /// Why the first trial that could not start could not, or null.
  [[nodiscard]] const std::exception_ptr& first_refusal() const { return first_refusal_; }

  /// Counted through all its trials: the steps taken when it was made, and those asked for.
  [[nodiscard]] Range steps() const { return steps_; }
  [[nodiscard]] TimeSpent& time() { return time_; }
  [[nodiscard]] double waiting() const { return waiting_; }

 private:
  void open_next();
  void refuse(const std::exception_ptr& error);
  bool train_current(Callback& pause);

  Site site_;
  Study& study_;
  std::deque<Trial> queue_;  // The first is the session's.
  Observer& observer_;
  Store* store_;
  Range steps_;
  size_t offset_ = 0;  // The group's count, less the steps of the session's trial.
  TimeSpent time_;
  double waiting_ = 0;
  GroupReport report_;
  std::exception_ptr error_;
  std::exception_ptr first_refusal_;
  std::unique_ptr<Session> session_;
};

}  // namespace mlptrain
