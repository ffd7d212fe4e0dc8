#pragma once

#include "study/group.hpp"

namespace mlptrain {

/// Deals the trials out to groups of ranks. The groups train on their own, and report to rank 0
/// when a checkpoint is due, so that it alone writes, and only one file. Every function but the
/// accessor is collective over all ranks.
class Scheduler {
 public:
  /// `trials` are the unfinished ones, on rank 0. Each group has opened its first on return.
  Scheduler(Study& study, std::vector<Trial> trials, Observer& observer, Store* store);

  /// Returns `paused` when a checkpoint is due, and else why this start must end.
  Ending train_until_checkpoint(double seconds_left);
  /// All groups' reports, on rank 0.
  std::vector<GroupReport> gather(bool is_last);
  /// Throws on all ranks if any group has met an error.
  void rethrow_errors() const;

  [[nodiscard]] Group& own_group() { return *group_; }

 private:
  const Communicator& world_;
  const Config& config_;
  Observer& observer_;
  size_t groups_;
  Communicator leaders_;  // the groups' roots, on those ranks
  bool leads_;
  std::unique_ptr<Group> group_;
};

}  // namespace mlptrain
