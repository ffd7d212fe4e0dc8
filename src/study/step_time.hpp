#pragma once

#include "train/trainer.hpp"

/// How long a step takes: measured on this machine, and from there modelled for a cluster.
namespace mlptrain {

struct Cluster {
  size_t cores_per_node = 64;
  double latency = 1e-6;            ///< Seconds from node to node.
  double bandwidth = 100e9 / 8;     ///< Bytes a second on a node's link, each way.
  double memory_bandwidth = 200e9;  ///< Bytes a second, for all cores of a node.
};

/// The seconds of a step in this process, on random rows. It takes several timings of at least
/// `least_seconds` each.
double measure_step(Recipe recipe, const EngineOptions& engine, double least_seconds = 0.03);

/// A count of operations that is in proportion to a step's time on one thread, whatever the network
/// and the optimizer. It needs no timing.
double step_work(const Recipe& recipe);

/// The parts of a step on many ranks of one thread each.
struct StepTime {
  double compute = 0;  ///< Measured: one rank's rows, and its slice of the update.
  double node = 0;     ///< Modelled: barriers, memory traffic, and a second-order step's factor.
  double network = 0;  ///< Modelled: the sum between nodes, none of it hidden by overlap.

  [[nodiscard]] double total() const { return compute + node + network; }
};

StepTime forecast_step(const Recipe& recipe, const EngineOptions& engine, size_t ranks,
                       const Cluster& cluster);

}  // namespace mlptrain
