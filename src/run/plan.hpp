#pragma once

#include "config/config.hpp"
#include "run/dataset.hpp"
#include "train/loop.hpp"

namespace mlptrain {

/// What a run's first start derives from its config, data and rank count. A resume keeps it.
struct Pins {
  size_t batch_size = 0;
  size_t schedule_steps = 0;
  size_t report_every = 0;
  size_t tile_rows = 0;
  size_t ranks = 0;  ///< That one model had. The pins of a job's members follow from it.
};

/// The sizes of a run: what the root must tell the other ranks, which see no data file.
struct Plan {
  size_t training_rows = 0;
  size_t validation_rows = 0;
  size_t table_width = 0;
  size_t window = 0;
  bool is_catalogued = false;
  Pins pins;
  std::vector<size_t> class_counts;

  void serialize(auto& archive) {
    archive(training_rows, validation_rows, table_width, window, is_catalogued, pins, class_counts);
  }

  [[nodiscard]] Order order(const Config& config) const;
  [[nodiscard]] size_t steps(const Config& config) const;
  [[nodiscard]] size_t table_floats() const {
    return (training_rows + validation_rows) * table_width;
  }
  /// Throws if the config's weights do not fit the spec.
  [[nodiscard]] Recipe recipe(const Config& config, const NetworkSpec& spec) const;
  [[nodiscard]] LoopOptions timetable(const Config& config, double seconds_left) const;
};

Plan first_plan(const Config& config, const Dataset& dataset, size_t ranks);

/// The config with nothing left to a rule, so that running it repeats the run.
Config resolve(Config config, const Plan& plan, const Schema& schema, const Deployment& deployment);

}  // namespace mlptrain
