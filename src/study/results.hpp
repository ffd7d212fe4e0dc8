#pragma once

#include "formats/model_file.hpp"
#include "store/logger.hpp"
#include "store/summary.hpp"
#include "study/study.hpp"

namespace mlptrain {

/// Where every trial of a study stands, on rank 0, and what follows from that: the checkpoint, the
/// ranking, the summary and the model.
class Results {
 public:
  /// Goes on from the checkpoint, which may be empty. Trials whose steps have been raised are
  /// unfinished again. Throws if the checkpoint is another study's, or a candidate cannot work.
  Results(Study& study, Checkpoint checkpoint, Logger& logger);

  /// The trials that have steps to take. Those at step 0 get any weights of `model.init_from`.
  std::vector<Trial> unfinished_trials();
  void record(std::map<size_t, TrialState> updates);
  /// Whether ensembles have ended that `score_ensembles` has yet to see.
  [[nodiscard]] bool has_unscored() const { return !unscored_.empty(); }
  void score_ensembles();

  [[nodiscard]] const std::vector<TrialState>& states() const { return states_; }
  [[nodiscard]] size_t count(Status status) const;
  /// All that the trials have taken, over all starts.
  [[nodiscard]] size_t steps_taken() const { return steps_taken_; }
  /// The finished trials that had kept too little to go on, and train again from step 0.
  [[nodiscard]] size_t restarted() const { return restarted_; }
  Checkpoint checkpoint();

  /// `ending` is that of this start. The summary's `member` is a trial of the best candidate.
  Summary summarise(Ending ending);
  /// The networks of all its trials that have weights. Nothing if none has.
  std::optional<Model> model_of(size_t candidate);

 private:
  [[nodiscard]] std::span<TrialState> trials_of(size_t candidate) {
    return std::span(states_).subspan(candidate * study_.members(), study_.members());
  }
  void reopen_lengthened_trials();
  void note_if_ended(size_t candidate);
  void compare_with_best(size_t candidate);
  const Score& ensemble_score(size_t candidate);
  std::vector<TrialSummary> summarise_trials(size_t candidate);
  TrialSummary summarise_candidate(size_t candidate, std::span<const TrialSummary> trials);

  Study& study_;
  Logger& logger_;
  std::vector<TrialState> states_;
  size_t steps_taken_;
  std::vector<size_t> steps_;  // that each candidate asks for
  bool keeps_states_ = true;
  size_t restarted_ = 0;
  std::vector<size_t> unscored_;
  Criterion criterion_;
  std::optional<TrialSummary> best_;  // of the candidates that have finished
};

}  // namespace mlptrain
