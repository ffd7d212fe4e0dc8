#pragma once

#include "run/archive.hpp"
#include "run/shard_feed.hpp"

namespace mlptrain {

/// The root's side of a run: its data, its model and any files. Its functions are called in the
/// order in which they stand here.
class Keeper {
 public:
  /// Loads the data and finds the run, but writes nothing.
  Keeper(Request request, size_t ranks, Observer& observer);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] NetworkSpec spec() const { return dataset_.spec(request_.config); }
  [[nodiscard]] std::optional<Result> earlier_result() const {
    return archive_ ? archive_->earlier_result() : std::nullopt;
  }
  /// With its patterns replaced by files.
  [[nodiscard]] const Config& config() const { return request_.config; }
  [[nodiscard]] Dataset& dataset() { return dataset_; }

  /// Returns the state to go on from. It leaves no trace unless the run is being resumed.
  TrainingState recover();
  [[nodiscard]] Scalings scalings() const {
    return {model_.input_scaling, model_.target_scaling, model_.input_statistics};
  }
  void adopt(Scalings scalings);
  /// The scaled rows.
  Buffer release_table();

  /// Takes the folder, and says what is about to happen.
  void begin(const Deployment& deployment, size_t step);
  void report(const Progress& progress, const std::optional<MetricSums>& validation);
  /// In the background. The feed must live until `checkpoints()->wait()`.
  void save(TrainingState state, Feed& feed);
  /// Null for a run that keeps no files.
  [[nodiscard]] Checkpoints* checkpoints() { return archive_ ? &archive_->checkpoints() : nullptr; }
  /// Throws if the run failed, once its summary is written. `validation` is as much of those rows
  /// as the root can see.
  Result end(const Outcome& outcome, const Trainer& trainer, Feed& feed, TableView validation);

 private:
  [[nodiscard]] std::optional<Score> score(const std::optional<MetricSums>& tally) const;
  [[nodiscard]] std::filesystem::path folder() const {
    return archive_ ? archive_->folder().path() : "fit";
  }

  Request request_;
  Observer& observer_;
  Dataset dataset_;
  Plan plan_;
  Model model_;
  std::unique_ptr<Archive> archive_;
};

}  // namespace mlptrain
