#pragma once

#include <span>
#include <string>
#include <vector>
#include "report/run.hpp"

namespace mlptrain::reporting {

struct Warning {
  std::string heading;
  std::string text;  ///< What was seen, and what to do about it.
};

/// docs/report.md lists the thresholds.
std::vector<Warning> warnings_about(const Run& run);
/// Why these runs' scores may not be comparable.
std::vector<Warning> warnings_about_comparing(std::span<const Run> runs);

}  // namespace mlptrain::reporting
