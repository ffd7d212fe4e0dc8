#pragma once

#include "dataset/dataset.hpp"
#include "train/trainer.hpp"

namespace mlptrain {

/// What a run's first start derives from a config, its data and the rank count. A resume keeps it.
struct PinnedSettings {
  size_t batch_size = 0;
  size_t schedule_steps = 0;
  size_t report_every = 0;
  size_t tile_rows = 0;
  /// False for a run that began in format 1, whose best losses so far are without weights.
  bool weighs_validation = true;

  bool operator==(const PinnedSettings&) const = default;
};

/// What turns a config into a trial's recipe, on ranks that see no data file.
struct Plan {
  DatasetSizes data;
  PinnedSettings pins;

  [[nodiscard]] Order order(const Config& config) const;
  [[nodiscard]] size_t steps(const Config& config) const;
  [[nodiscard]] NetworkSpec spec(const Config& config) const;
  /// Throws if the config's weights do not fit the outputs.
  [[nodiscard]] Recipe recipe(const Config& config) const;
  /// The config with none of the pins left to a rule, so that training it repeats the trial.
  [[nodiscard]] Config resolve(Config config) const;

  void serialize(auto& archive) { archive(data, pins); }
};

/// For a trial that starts on this many ranks.
Plan first_plan(const Config& config, const DatasetSizes& data, size_t ranks);

}  // namespace mlptrain
