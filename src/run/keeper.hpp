#pragma once

#include "run/checkpoints.hpp"
#include "run/destination.hpp"
#include "run/metrics_log.hpp"
#include "run/shard_feed.hpp"

namespace mlptrain {

/// The root's side of a run: everything that touches a file. Its functions are called in the order
/// in which they stand here.
class Keeper {
 public:
  /// Loads the data and finds the run, but writes nothing.
  Keeper(Request request, size_t ranks, Observer& observer);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] Shape shape() const { return dataset_.shape(request_.config); }
  [[nodiscard]] std::optional<Result> earlier_result() const {
    return destination_.earlier_result();
  }
  /// With its patterns replaced by files.
  [[nodiscard]] const Config& config() const { return request_.config; }
  [[nodiscard]] Dataset& dataset() { return dataset_; }

  /// Returns the state to go on from. It leaves no trace unless the run is being resumed.
  TrainingState recover();
  [[nodiscard]] Scalings scalings() const {
    return {model_.input_scaling, model_.target_scaling, model_.input_facts};
  }
  void adopt(Scalings scalings);
  /// The scaled rows.
  Buffer release_table();

  /// Takes the folder, and says what is about to happen.
  void begin(const Deployment& deployment, size_t step);

  void report(const Progress& progress, const std::optional<Tally>& validation);
  /// In the background. The feed must live until `checkpoints().wait()`.
  void save(TrainingState state, Feed& feed);
  [[nodiscard]] Checkpoints& checkpoints() { return *checkpoints_; }

  /// Writes the model and the summary. If the run failed, it writes the summary and throws. The
  /// report looks at `validation`, or else at `training`.
  Result end(const Outcome& outcome, const Trainer& trainer, TableView validation,
             TableView training);

 private:
  std::optional<TrainingState> load_checkpoint();
  [[nodiscard]] std::optional<Score> score(const std::optional<Tally>& tally) const;
  [[nodiscard]] const RunFolder& folder() const { return destination_.folder(); }

  Request request_;
  Observer& observer_;
  Dataset dataset_;
  Plan plan_;
  Destination destination_;
  Model model_;
  std::unique_ptr<MetricsLog> metrics_;
  std::unique_ptr<Checkpoints> checkpoints_;
};

}  // namespace mlptrain
