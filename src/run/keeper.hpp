#pragma once

#include "run/checkpoints.hpp"
#include "run/destination.hpp"
#include "run/metrics_log.hpp"

namespace mlptrain {

/// The root's side of a run: everything that touches a file. Its functions are called in the order
/// in which they stand here.
class Keeper {
 public:
  /// Loads the data and finds the run, but writes nothing.
  Keeper(Request request, size_t ranks, Observer& observer);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] Shape shape() const { return dataset_.shape(request_.config.model.hidden); }
  /// If an earlier start has done all that was asked.
  [[nodiscard]] std::optional<Result> earlier_result() const;

  /// Takes the folder, and returns the state to go on from.
  TrainingState begin(const Deployment& deployment);
  /// The scaled rows.
  Buffer release_table() { return std::move(dataset_.table).release(); }

  void report(const Progress& progress, const std::optional<Tally>& validation);
  void save(const TrainingState& state);

  /// Writes the model and the summary. If the run diverged, it writes the summary and throws.
  Result end(const Outcome& outcome, const Deployment& deployment, std::vector<float> parameters);

 private:
  TrainingState load_or_start();
  void write_settings(const Deployment& deployment) const;
  [[nodiscard]] std::optional<Score> score(const std::optional<Tally>& tally) const;
  [[nodiscard]] const RunFolder& folder() const { return destination_.folder(); }

  Request request_;
  Observer& observer_;
  Dataset dataset_;
  Plan plan_;
  Destination destination_;
  Model model_;
  std::unique_ptr<Checkpoints> checkpoints_;
  std::unique_ptr<MetricsLog> metrics_;
};

}  // namespace mlptrain
