#pragma once

#include <deque>

#include "config/sweep.hpp"
#include "dataset/fold.hpp"
#include "store/record.hpp"

namespace mlptrain {

/// One network to train: a candidate's config, a fold and a seed.
struct Trial {
  size_t index = 0;  ///< In the study. The trials of one candidate are consecutive.
  size_t fold = 0;
  Plan plan;
  size_t steps = 0;
  bool keeps_state = true;  ///< When it has finished, so that its steps can be raised.
  TrialState state;

  void serialize(auto& archive) { archive(index, fold, plan, steps, keeps_state, state); }
};

/// How many trials train at once. One on catalogued data, which has `shards` above 0, holds its own
/// copy of its shards or windows. So its group is whole nodes, one for each shard if there are
/// enough, and a node stays within its budget.
constexpr size_t count_groups(size_t trials, size_t ranks, size_t nodes, size_t shards) {
  return std::clamp<size_t>(shards > 0 ? nodes / shards : ranks, 1, trials);
}

/// The trials that a config describes, and their data. A plain run is a study of one trial. Every
/// rank has the config and the folds; the rest is on rank 0 alone.
class Study {
 public:
  /// Collective. Rank 0 loads each distinct data set once, and plans for a first start.
  Study(const Config& config, const Site& site);

  /// Collective: gives every rank its folds. `saved` is the model of the root's checkpoint.
  void distribute(const std::optional<Model>& saved);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Site& site() const { return site_; }
  [[nodiscard]] Fold& fold(size_t index) { return folds_[index]; }
  /// Held by whichever thread uses HDF5.
  [[nodiscard]] std::mutex& hdf5() { return hdf5_; }
  [[nodiscard]] bool lacks_shared_memory() const { return lacks_shared_memory_; }

  /// The ranks form this many groups, each of which trains one trial at a time.
  [[nodiscard]] size_t groups() const { return groups_; }
  [[nodiscard]] size_t own_group() const { return own_group_; }

  [[nodiscard]] size_t members() const { return config_.ensemble_members; }
  [[nodiscard]] size_t candidates() const { return count_candidates(config_); }
  [[nodiscard]] size_t trials() const { return candidates() * members(); }
  [[nodiscard]] Config config_of(const Trial& trial) const;

  // On rank 0.

  [[nodiscard]] size_t fold_count() const { return folds_.size(); }
  [[nodiscard]] size_t fold_of(size_t candidate) const { return fold_of_[candidate]; }
  [[nodiscard]] Plan plan_of(size_t candidate) const {
    return {folds_[fold_of_[candidate]].sizes(), record_.pins[candidate]};
  }
  /// Each candidate's pins, had `config` started with this many ranks to a trial.
  [[nodiscard]] std::vector<PinnedSettings> first_pins(const Config& config, size_t ranks) const;
  /// Each candidate's steps under `config`, with these pins.
  [[nodiscard]] std::vector<size_t> steps(const Config& config,
                                          std::span<const PinnedSettings> pins) const;

  /// Without its resolved settings.
  [[nodiscard]] const Record& record() const { return record_; }
  /// Takes over what an earlier start has pinned.
  void resume(Record earlier) { record_ = std::move(earlier); }
  /// The config with as little left to a rule as one file can say for all trials.
  [[nodiscard]] Config resolved_config() const;

  /// Of what was done to the data, and of keys that cannot do what they seem to.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  void load_folds();

  const Config& config_;
  Site site_;
  Topology nodes_;
  std::mutex hdf5_;
  std::deque<Fold> folds_;
  std::vector<size_t> first_candidates_;  // of each fold
  std::vector<size_t> fold_of_;           // each candidate
  size_t groups_ = 1;
  size_t own_group_ = 0;
  bool lacks_shared_memory_ = false;
  Record record_;
};

}  // namespace mlptrain
