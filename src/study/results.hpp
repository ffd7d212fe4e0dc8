#pragma once

#include "formats/model_file.hpp"
#include "store/summary.hpp"
#include "study/study.hpp"

namespace mlptrain {

/// How long a candidate's trial is, when it is not cut short.
struct Length {
  size_t steps = 0;
  double step_work = 0;
};

/// Where every trial of a study stands, on rank 0: what a checkpoint holds.
class Results {
 public:
  /// Goes on from the checkpoint, which may be empty. Trials whose steps have been raised are
  /// unfinished again. Throws if the checkpoint is another study's, or a candidate cannot work.
  Results(Study& study, Checkpoint checkpoint);

  [[nodiscard]] Study& study() const { return study_; }
  [[nodiscard]] const std::vector<TrialState>& states() const { return states_; }
  /// The indices of a candidate's trials, in the order of their rungs and repeats.
  [[nodiscard]] std::span<const size_t> trials_of(size_t candidate) const {
    return trials_of_[candidate];
  }
  [[nodiscard]] const Length& length_of(size_t candidate) const { return lengths_[candidate]; }
  [[nodiscard]] size_t count(Status status) const;
  /// All that the trials have taken, over all starts.
  [[nodiscard]] size_t steps_taken() const { return steps_taken_; }
  /// The finished trials that had kept too little to go on, and train again from step 0.
  [[nodiscard]] size_t restarted() const { return restarted_; }
  /// The one that is being trained, from 0, and the last that there will be.
  [[nodiscard]] size_t rung() const { return rung_; }
  [[nodiscard]] size_t last_rung() const;

  /// With a copy of its state. At step 0 that has any weights of `model.init_from`.
  [[nodiscard]] Trial trial(size_t index) const;
  void record(size_t index, TrialState state);
  /// Starts the next rung, once this one has ended. `ranking` has the candidates that have not
  /// failed, best first, with those that differ only in a seed together.
  void promote(std::span<const std::vector<TrialSummary>> ranking);
  /// Frees the weights of a trial that has no state to go on from.
  void release_weights(size_t index);
  /// Of these trials together, which are of one candidate and fold. It is kept with the first.
  const Score& ensemble_score(std::span<const size_t> trials);

  /// Whether anything has been recorded since the last checkpoint.
  [[nodiscard]] bool has_news() const { return has_news_; }
  Checkpoint checkpoint();

  /// The mean of the networks of these trials, which are one candidate's. It has a model for each
  /// fold, and none if no trial has weights.
  [[nodiscard]] Blend blend_of(std::span<const size_t> trials) const;

 private:
  void add(const std::vector<TrialRole>& roles);
  [[nodiscard]] double examine_candidates(const std::optional<Model>& saved);
  void reopen_short_trials();
  void halve(std::span<const std::vector<TrialSummary>> ranking);

  Study& study_;
  std::vector<TrialState> states_;
  std::vector<std::vector<size_t>> trials_of_;
  std::vector<Length> lengths_;
  size_t steps_taken_;
  size_t rung_ = 0;
  size_t settings_ = 0;
  bool keeps_states_ = true;
  bool has_news_ = false;
  size_t restarted_ = 0;
};

/// The candidates, in groups that differ only in a seed. Such a group is one setting.
std::vector<std::vector<size_t>> group_by_setting(const Study& study);

}  // namespace mlptrain
