#pragma once

#include "study/group.hpp"

namespace mlptrain {

/// The ranks, in groups that each train one trial at a time.
struct Grouping {
  size_t groups = 1;
  Site own;              ///< This rank's group.
  Communicator leaders;  ///< The groups' roots, on those ranks.
};

/// Collective.
Grouping form_groups(const Study& study, size_t groups);

/// Deals trials out to groups as they become free. A group's root sends rank 0 what it has
/// finished, and gets the next trial in reply, so that rank 0 alone writes, and only one file. Rank
/// 0 trains too, and answers between its steps. Every function is collective over all ranks.
class Scheduler {
 public:
  /// `queue` is null except on rank 0. Each group has opened its first trial on return. The
  /// arguments must outlive the scheduler.
  Scheduler(const Study& study, const Grouping& grouping, TrialRunner& runner, TrialQueue* queue,
            Observer& observer);

  /// Returns `paused` when a checkpoint is due or the queue is empty, and else why this start must
  /// end.
  Ending train_until_checkpoint(double seconds_left);
  /// Brings the states of the paused trials to the queue. They are scored if this `is_last`.
  void gather(bool is_last);
  /// Throws on all ranks if any group has met an error.
  void rethrow_errors() const;

 private:
  void run_round(double seconds, bool trains);
  bool open_next();
  std::optional<Trial> ask(bool wants_trial);
  std::optional<Trial> answer(GroupReport report, bool wants_trial);
  bool serve(bool waits);

  const Communicator& world_;
  const Config& config_;
  const Grouping& grouping_;
  TrialRunner& runner_;
  TrialQueue* queue_;
  Observer& observer_;
  bool leads_;
  bool is_stopping_ = false;

  // On rank 0.
  size_t groups_in_round_ = 0;  // other than its own
  bool deals_ = true;
  std::exception_ptr error_;
};

}  // namespace mlptrain
