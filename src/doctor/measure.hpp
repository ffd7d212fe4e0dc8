#pragma once

#include "doctor/facts.hpp"

namespace mlptrain::doctor {

/// Collective, so that ranks are timed side by side as they would train. It takes about a second.
void add_speeds(Facts& facts, const Communicator& world);

/// The link between ranks, as allreduce sees it.
struct Network {
  size_t nodes = 1;          ///< With one, the rest describes its shared memory.
  double small_seconds = 0;  ///< For an allreduce of one float,
  double large_seconds = 0;  ///< and of `large_bytes`.
  double latency = 0;        ///< Seconds for one message, and
  double bandwidth = 0;      ///< bytes a second, that would give those times in `plan`'s model.

  static constexpr size_t large_bytes = 4'000'000;
};

/// Collective, for two ranks or more. Only the root's result counts.
Network measure_network(const Site& site);

}  // namespace mlptrain::doctor
