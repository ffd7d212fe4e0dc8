#pragma once

#include "store/checkpoints.hpp"
#include "store/metrics_log.hpp"
#include "store/ownership.hpp"
#include "store/record.hpp"
#include "store/summary.hpp"

namespace mlptrain {

/// What a run leaves beside its summary. It has no model if it failed.
struct Products {
  std::optional<Blend> model;
  Config best;                        ///< Of a search.
  std::optional<Blend> best_network;  ///< From `tune`: what that config trains.
};

/// A run's files, on rank 0. Its functions are called in the order in which they stand here. Until
/// `resume` or `begin` nothing changes on disk, so input that is refused leaves no trace.
class Store {
 public:
  /// Without an `output`, the run is a numbered one under `runs/`. The references must outlive it.
  Store(const Config& config, std::filesystem::path output, bool fresh, Logger& logger,
        std::mutex& hdf5);

  [[nodiscard]] bool is_numbered() const { return output_.empty(); }
  [[nodiscard]] const RunFolder& folder() const { return folder_; }

  /// The record of the run that is already there, unless this start is to be fresh.
  std::optional<Record> find_earlier_run();
  /// That run's summary, if it is readable and stands beside a model.
  [[nodiscard]] std::optional<Summary> earlier_summary() const;
  /// Takes that run's folder, and loads its newest checkpoint.
  std::optional<Checkpoint> resume();

  /// Takes a new folder, unless it has resumed, and makes it one that can be resumed.
  void begin(const Record& record, const Config& resolved, std::span<const TrialState> trials);
  /// Drops the rows of `metrics.csv` that these trials have yet to reach, or to reach again.
  void rewind_metrics(std::span<const TrialState> trials);
  /// Keeps any model.h5 under a name of its own, and returns that.
  [[nodiscard]] std::filesystem::path copy_model(size_t steps) const;
  void log(const MetricsRow& row) const { metrics_->append(row); }
  /// In the background. If that fails, the next `save` or `finish` throws.
  void save(Checkpoint checkpoint);
  [[nodiscard]] bool has_failed() const { return checkpoints_ && checkpoints_->has_failed(); }

  void finish(const Summary& summary, const Products& products);
  /// The last one loaded or saved, or an empty path.
  [[nodiscard]] const std::filesystem::path& newest_checkpoint() const {
    return checkpoints_->newest();
  }

 private:
  [[nodiscard]] RunFiles files_in(const std::filesystem::path& folder) const;
  void check_output_is_free() const;
  void write_unless_users(const char* name, std::string_view bytes) const;
  void claim();
  [[nodiscard]] std::filesystem::path series() const;

  const Config& config_;
  std::filesystem::path output_;
  bool fresh_;
  Logger& logger_;
  std::mutex& hdf5_;
  RunFolder folder_;
  Paths users_files_;  // They have taken the place of a resumed run's.
  std::unique_ptr<MetricsLog> metrics_;
  std::unique_ptr<Checkpoints> checkpoints_;  // Its thread uses all of the above.
};

}  // namespace mlptrain
