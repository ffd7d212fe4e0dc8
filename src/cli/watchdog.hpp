#pragma once

#include <atomic>
#include <ctime>
#include <vector>

#include "base/clock.hpp"
#include "parallel/communicator.hpp"
#include "study/observer.hpp"

namespace mlptrain::cli {

/// Ends the process, and so through the launcher the job, when its rank stops making progress.
class Watchdog {
 public:
  /// Collective. It sleeps until it is first fed, and with a `limit` of 0 for ever.
  Watchdog(const Communicator& world, double limit);

  /// The next feeding is due within the limit, and this much more.
  void feed(double more_seconds = 0);
  /// Until the next feeding, it is enough that this process runs and that no neighbour is frozen.
  void watch(Work work);

 private:
  struct Neighbour {
    size_t rank;
    long process;
  };

  static std::vector<Neighbour> meet_neighbours(const Communicator& world);
  [[nodiscard]] bool has_run();
  void check();

  size_t rank_;
  bool is_alone_;
  double limit_;
  std::vector<Neighbour> neighbours_;  // on this host, this rank among them
  std::atomic<double> now_ = 0;
  std::atomic<double> deadline_;
  std::atomic<bool> is_working_ = false;
  std::atomic<Work> work_ = Work::loading;
  std::atomic<double> work_began_ = 0;
  clockid_t main_clock_;
  double main_seconds_ = 0;  // These two are processor time, at the last check.
  double process_seconds_ = 0;
  PeriodicTimer timer_;
};

}  // namespace mlptrain::cli
