#pragma once

#include <atomic>
#include <vector>

#include "base/clock.hpp"
#include "parallel/communicator.hpp"

namespace mlptrain::cli {

/// Ends the process, and so through the launcher the job, when its rank stops making progress.
class Watchdog {
 public:
  /// Collective. It sleeps until it is first fed, and with a `limit` of 0 for ever.
  Watchdog(const Communicator& world, double limit);

  /// The next feeding is due within the limit, and this much more.
  void feed(double more_seconds = 0);

 private:
  struct Neighbour {
    size_t rank;
    long process;
  };

  static std::vector<Neighbour> meet_neighbours(const Communicator& world);
  void check();

  size_t rank_;
  double limit_;
  std::vector<Neighbour> neighbours_;  // on this host, this rank among them
  std::atomic<double> now_ = 0;
  std::atomic<double> deadline_;
  PeriodicTimer timer_;
};

}  // namespace mlptrain::cli
