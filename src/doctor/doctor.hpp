#pragma once

#include <optional>
#include "doctor/checks.hpp"

namespace mlptrain::doctor {

/// The link between ranks, as allreduce sees it.
struct Network {
  size_t nodes = 1;          ///< With one, the rest describes its shared memory.
  double small_seconds = 0;  ///< For an allreduce of one float,
  double large_seconds = 0;  ///< and of `large_bytes`.
  double latency = 0;        ///< Seconds for one message, and
  double bandwidth = 0;      ///< bytes a second, that would give those times in `plan`'s model.

  static constexpr size_t large_bytes = 4'000'000;
};

struct Diagnosis {
  Facts facts;                     ///< The root's own.
  std::optional<Network> network;  ///< If there are several ranks.
  std::vector<Finding> findings;   ///< Of all ranks.
};

/// Collective: looks at every rank's machine for a second or two. Only the root's result counts.
Diagnosis diagnose(const Site& site);

}  // namespace mlptrain::doctor
