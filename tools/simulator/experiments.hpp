#pragma once

#include "base/range.hpp"

namespace mlptrain::simulator {

/// Trains net5's network with 8 rows for each rank, and once more on one rank with the same
/// batches. Returns the largest difference between their weights.
double compare_with_serial(size_t ranks, size_t steps);

struct SchedulingResult {
  size_t finished = 0;
  double seconds = 0;
  double busy_share = 0;  ///< Of all ranks' time, that in trials.
  double peak_bytes = 0;  ///< Of the whole simulator, which bounds those of rank 0.
};

/// The engine's scheduler, queue and results, on a sweep of net5's network whose trials only wait,
/// for 3 to 300 s. What the ranks compute besides counts at its real time. No file is written.
SchedulingResult time_scheduler(size_t ranks, size_t trials);

/// The time of a step without the network.
struct Busy {
  double seconds;
  double gradient_seconds;  ///< The part that the network overlaps, or 0 for no overlap.
};

/// These two return the simulated seconds of a step in which nothing is really computed.

/// One rank leads each node. It is busy with what the node does by itself, and then the
/// engine's own exchange sums `floats` between the nodes.
double time_leaders(size_t ranks, size_t floats, Busy busy);
/// Every rank spends `busy_seconds`, and then calls `MPI_Allreduce` on all the floats.
double time_flat(size_t ranks, size_t floats, double busy_seconds);

}  // namespace mlptrain::simulator
