#pragma once

#include <deque>

#include "config/sweep.hpp"
#include "dataset/fold.hpp"
#include "store/record.hpp"

namespace mlptrain {

/// One network to train: a candidate's settings, a fold and a seed.
struct Trial {
  size_t index = 0;  ///< In the study.
  size_t fold = 0;   ///< Among all of the study's.
  Choices choices;   ///< What makes the study's config this trial's, but for the seed.
  Plan plan;
  bool keeps_state = true;  ///< When it has finished, so that its steps can be raised.
  TrialState state;

  [[nodiscard]] size_t step() const { return state.training.counters.step; }
  [[nodiscard]] size_t steps() const { return state.role.steps; }
  void serialize(auto& archive) { archive(index, fold, choices, plan, keeps_state, state); }
};

/// How many trials train at once. One on catalogued data, which has `shards` above 0, holds its own
/// copy of its shards or windows. So its group is whole nodes, one for each shard if there are
/// enough, and a node stays within its budget.
constexpr size_t count_groups(size_t trials, size_t ranks, size_t nodes, size_t shards) {
  return std::clamp<size_t>(shards > 0 ? nodes / shards : ranks, 1, trials);
}

/// The candidates that a config describes, and their data. A plain run is a study of one trial.
/// Every rank has the config and the folds; the rest is on rank 0 alone.
class Study {
 public:
  /// Collective. Rank 0 loads each distinct data set once, and plans for a first start. For `tune`
  /// it gives the `search`. Any use of HDF5 holds `hdf5`. The references must outlive the study.
  Study(const Config& config, const Site& site, std::mutex& hdf5,
        std::optional<Search> search = {});

  /// Collective: gives every rank its folds. `saved` is the model of the root's checkpoint.
  void distribute(const std::optional<Model>& saved);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Site& site() const { return site_; }
  [[nodiscard]] Fold& fold(size_t index) { return folds_[index]; }
  [[nodiscard]] bool lacks_shared_memory() const { return lacks_shared_memory_; }
  /// Of each data set. It is 1 without cross-validation.
  [[nodiscard]] size_t folds() const { return folds_each_; }
  [[nodiscard]] Config config_of(const Trial& trial) const;

  /// How many groups the ranks form, when this many trials are to be shared out.
  [[nodiscard]] size_t groups_for(size_t trials) const {
    return count_groups(trials, site_.world.size(), nodes_.nodes, shards_);
  }
  /// Collective.
  [[nodiscard]] size_t own_group(size_t groups) const;

  // On rank 0.

  [[nodiscard]] size_t candidates() const { return data_set_of_.size(); }
  /// The trials that a candidate has, unless `tune` decides.
  [[nodiscard]] size_t repeats() const { return folds() * config_.ensemble_members; }
  /// What sets a candidate apart.
  [[nodiscard]] Choices choices_of(size_t candidate) const;
  /// That, with whatever else `tune` sets for a trial. One of no steps stands for the full length.
  [[nodiscard]] Choices choices_of(const TrialRole& role) const;
  [[nodiscard]] Config config_of(const TrialRole& role) const {
    return with_choices(config_, choices_of(role));
  }
  [[nodiscard]] size_t fold_of(const TrialRole& role) const {
    return data_set_of_[role.candidate] * folds() + role.repeat % folds();
  }
  /// `config` is the role's.
  [[nodiscard]] Plan plan_of(const TrialRole& role, const Config& config) const;
  /// Whether the two validate on the same rows, and their models can be blended.
  [[nodiscard]] bool have_same_rows(size_t candidate, size_t other) const;

  /// Each candidate's pins, had `config` started with this many ranks to a trial.
  [[nodiscard]] std::vector<PinnedSettings> first_pins(const Config& config, size_t ranks) const;
  /// Each candidate's steps under `config`, with these pins.
  [[nodiscard]] std::vector<size_t> steps(const Config& config,
                                          std::span<const PinnedSettings> pins) const;

  /// Without its resolved settings.
  [[nodiscard]] const Record& record() const { return record_; }
  /// Null unless it tunes.
  [[nodiscard]] const Search* search() const { return record_.search ? &*record_.search : nullptr; }
  /// Takes over what an earlier start has pinned.
  void resume(Record earlier) { record_ = std::move(earlier); }
  /// The config with as little left to a rule as one file can say for all trials.
  [[nodiscard]] Config resolved_config() const;

  /// Up to 256 of the candidates' configs, from all over the list.
  [[nodiscard]] std::vector<Config> some_configs() const;
  /// Of what was done to the data, and of keys that cannot do what they seem to.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  void load_data_sets();
  void load_folds(const Choices& choices);
  [[nodiscard]] const DatasetSizes& first_sizes(size_t candidate) const {
    return folds_[fold_of({candidate})].sizes();
  }

  const Config& config_;
  Site site_;
  Topology nodes_;
  std::mutex& hdf5_;
  size_t folds_each_;
  std::deque<Fold> folds_;           // [data set][fold]
  std::vector<Choices> data_sets_;   // The choices of each one's first candidate.
  std::vector<size_t> data_set_of_;  // each candidate
  size_t shards_ = 0;                // of catalogued data
  bool lacks_shared_memory_ = false;
  Record record_;
};

}  // namespace mlptrain
