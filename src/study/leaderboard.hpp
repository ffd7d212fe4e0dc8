#pragma once

#include "study/results.hpp"

namespace mlptrain {

/// Ranks a study's results, on rank 0. It follows the best settings as their trials end, and frees
/// the weights that no model will need.
class Leaderboard {
 public:
  /// The results must outlive it.
  explicit Leaderboard(Results& results);

  /// After a trial's state has been recorded.
  void note(size_t trial);
  /// Whether ensembles have ended that `score_ensembles` has yet to see. That takes time, so it
  /// waits until the checkpoint is safe.
  [[nodiscard]] bool has_unscored() const { return !unscored_.empty(); }
  void score_ensembles();
  /// Starts the next rung. False if there is none, or nothing is left for it.
  bool promote();

  /// The best settings whose trials have ended, best first: one, or for `tune` up to 16.
  [[nodiscard]] const std::vector<TrialSummary>& leaders() const { return leaders_; }
  /// The trials by which a candidate is judged. For `tune` they are those of one rung.
  [[nodiscard]] std::span<const size_t> deciding_trials(size_t candidate) const;

  /// `ending` is that of this start. The summary's `member` is a trial of the best candidate.
  Summary summarise(Ending ending);

 private:
  void note_all();
  void note_if_ended(size_t setting);
  void admit(size_t setting);
  void release_weights(size_t setting, std::span<const size_t> kept);
  [[nodiscard]] size_t setting_of(size_t trial) const {
    return setting_of_[results_.states()[trial].role.candidate];
  }

  [[nodiscard]] TrialSummary summarise_trial(size_t index, const Config& config) const;
  TrialSummary summarise_candidate(size_t candidate);
  /// Its candidates, which share one standing.
  std::vector<TrialSummary> summarise_setting(size_t setting);
  std::vector<Score> fold_scores(std::span<const size_t> trials);

  Results& results_;
  const Study& study_;
  Criterion criterion_;
  std::vector<std::vector<size_t>> settings_;
  std::vector<size_t> setting_of_;  // each candidate
  std::vector<size_t> unscored_;
  std::vector<TrialSummary> leaders_;
};

}  // namespace mlptrain
