#pragma once

#include "store/store.hpp"
#include "study/leaderboard.hpp"
#include "study/observer.hpp"

namespace mlptrain {

/// What a group has done since it last told rank 0.
struct GroupReport {
  std::map<size_t, TrialState> trials;  ///< By their index.
  std::vector<MetricsRow> metrics;

  void serialize(auto& archive) { archive(trials, metrics); }
};

/// Rank 0's side of a study in progress: the trials that wait for a group, and where the groups'
/// reports go.
class TrialQueue {
 public:
  /// `store` is null for a run without files. The arguments must outlive the queue.
  TrialQueue(Leaderboard& leaderboard, Results& results, Store* store, Observer& observer);

  /// Queues the unfinished trials, the longest first. Returns how many their rung has in all.
  size_t fill();
  std::optional<Trial> next();
  void record(GroupReport report);

  /// Until now, warnings were held back: the run might still have been refused.
  void announce();
  /// For the trial on rank 0, whose metrics need not wait for a report.
  void on_report(const MetricsRow& row);
  void on_progress(size_t trial, const Progress& progress);

  /// Whether a write in the background has failed. The next one reports it.
  [[nodiscard]] bool has_failed() const { return store_ != nullptr && store_->has_failed(); }

 private:
  [[nodiscard]] double work_of(size_t trial, size_t steps) const;
  [[nodiscard]] double share_of_rungs(size_t rungs) const;
  void show(bool is_urgent);

  Leaderboard& leaderboard_;
  Results& results_;
  Store* store_;
  Observer& observer_;
  std::vector<size_t> waiting_;  // The last is next.
  std::vector<std::string> warnings_;
  bool is_announced_ = false;

  StudyProgress progress_;
  double rung_work_ = 0;
  double recorded_work_ = 0;  // of this rung
  double own_work_ = 0;       // of rank 0's trial, beyond that
  double first_done_ = 0;
  double earlier_seconds_ = 0;
  Stopwatch since_start_;
  std::optional<Stopwatch> since_shown_;  // Nothing if the observer is due at once.
};

}  // namespace mlptrain
