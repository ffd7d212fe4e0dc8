#pragma once

#include "config/config.hpp"
#include "study/step_time.hpp"

namespace mlptrain {

/// What a config would take on some number of ranks.
struct Estimate {
  size_t ranks = 0;
  size_t nodes = 0;
  size_t threads = 0;
  size_t batch_size = 0;
  size_t steps = 0;  ///< Of one model.
  size_t models_in_turn = 1;
  /// Here, with threads that stand in for ranks. Otherwise it is modelled, as it is wherever
  /// several models train at once.
  bool is_measured = false;
  StepTime step;
  double efficiency = 0;  ///< Rows a second a core, against one core on the config's own batch.
  double bytes_per_node = 0;

  [[nodiscard]] double seconds() const {
    return step.total() * static_cast<double>(steps) * static_cast<double>(models_in_turn);
  }
};

struct Forecast {
  NetworkSpec spec;
  std::vector<Estimate> estimates;  ///< For fewer ranks too. The last is the one asked for.
  size_t recommended = 0;           ///< The index of the most ranks that are half used or more.
};

/// It reads as little of the data as the files allow, and writes nothing. A sweep is judged by its
/// first candidate.
Forecast forecast(const Config& config, size_t ranks, const Cluster& cluster);

}  // namespace mlptrain
