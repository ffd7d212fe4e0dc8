#pragma once

#include <optional>
#include "doctor/checks.hpp"
#include "doctor/measure.hpp"

namespace mlptrain::doctor {

struct Diagnosis {
  Facts facts;                     ///< The root's own.
  std::optional<Network> network;  ///< If there are several ranks.
  std::vector<Finding> findings;   ///< Of all ranks.
};

/// Collective: looks at every rank's machine for a second or two. Only the root's result counts.
Diagnosis diagnose(const Site& site);

}  // namespace mlptrain::doctor
