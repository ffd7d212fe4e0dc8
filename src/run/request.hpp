#pragma once

#include <filesystem>

#include <cmath>
#include "config/config.hpp"
#include "run/summary.hpp"

namespace mlptrain {

struct Request {
  Config config;
  std::filesystem::path output;  ///< Empty for a numbered run under `runs/`.
  bool fresh = false;
  double allotted_seconds = HUGE_VAL;  ///< By a scheduler.
  bool keeps_files = true;  ///< Otherwise the run of one model leaves nothing but its result.

  /// For this start.
  [[nodiscard]] double time_limit() const {
    return std::min(config.train.time_limit > 0 ? config.train.time_limit : HUGE_VAL,
                    allotted_seconds);
  }
};

/// Every rank learns the status. The rest is only on the root.
struct Result {
  Summary summary;
  std::filesystem::path model;
  bool was_finished = false;        ///< By an earlier start, so that this one had nothing to do.
  std::optional<Model> kept_model;  ///< In place of the file, if the run keeps none.
};

}  // namespace mlptrain
