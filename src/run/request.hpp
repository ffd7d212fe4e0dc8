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
  bool was_finished = false;  ///< By an earlier start, so that this one had nothing to do.
};

}  // namespace mlptrain
