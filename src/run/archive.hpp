#pragma once

#include "formats/model_file.hpp"
#include "run/checkpoints.hpp"
#include "run/destination.hpp"
#include "run/metrics_log.hpp"

namespace mlptrain {

/// The files of one model's run. Its functions are called in the order in which they stand here.
class Archive {
 public:
  /// Finds the run, and gives `plan` its pins, but writes nothing. The arguments must outlive it.
  Archive(const Request& request, const Dataset& dataset, Plan& plan, Observer& observer);

  [[nodiscard]] std::optional<Result> earlier_result() const {
    return destination_.earlier_result();
  }
  /// The newest checkpoint of a run that is being resumed. Any other run leaves no trace yet.
  std::optional<ModelFile> recover();
  /// Takes the folder, and makes it one that can be resumed.
  void begin(const Deployment& deployment, size_t step);
  void report(const Progress& progress, const std::optional<Score>& validation) const {
    metrics_->append(progress, validation);
  }
  /// In the background. The model and the feed must live until `checkpoints().wait()`.
  void save(const Model& model, TrainingState state, Feed& feed);
  [[nodiscard]] Checkpoints& checkpoints() { return *checkpoints_; }
  /// `model` is null if the run failed. The report looks at `validation`, or else at `training`.
  void end(const Model* model, const Summary& summary, TableView validation,
           TableView training) const;

  [[nodiscard]] const RunFolder& folder() const { return destination_.folder(); }

 private:
  void claim();

  const Config& config_;
  const Dataset& dataset_;
  const Plan& plan_;
  Observer& observer_;
  Destination destination_;
  std::unique_ptr<MetricsLog> metrics_;
  std::unique_ptr<Checkpoints> checkpoints_;
};

}  // namespace mlptrain
