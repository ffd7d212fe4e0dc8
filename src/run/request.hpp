#pragma once

#include <filesystem>

#include "config/config.hpp"
#include "run/summary.hpp"

namespace mlptrain {

struct Request {
  Config config;
  std::filesystem::path output;  ///< Empty for a numbered run under `runs/`.
  bool fresh = false;
  double allotted_seconds = 0;  ///< By a scheduler, if it is above 0.

  /// For this start, or 0 for none.
  [[nodiscard]] double time_limit() const {
    const double own = config.train.time_limit;
    return own > 0 && allotted_seconds > 0 ? std::min(own, allotted_seconds)
                                           : own + allotted_seconds;
  }
};

/// Every rank learns the status. The rest is only on the root.
struct Result {
  Summary summary;
  std::filesystem::path model;
  bool was_finished = false;  ///< By an earlier start, so that this one had nothing to do.
};

}  // namespace mlptrain
