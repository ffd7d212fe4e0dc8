#include "cli/watchdog.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/print.hpp"

namespace mlptrain::cli {
namespace {

constexpr double seconds_between_checks = 0.5;

// Every rank notices a stall at about the same time, and they cannot talk. So they take turns this
// far apart, and the first to speak ends the job: one that can see the culprit, then rank 0, then
// any.
constexpr double seconds_between_turns = 5;

}  // namespace

Watchdog::Watchdog(const Communicator& world, double limit)
    : rank_(world.rank()),
      limit_(limit),
      neighbours_(meet_neighbours(world)),
      deadline_(HUGE_VAL),
      timer_(seconds_between_checks, [this] { check(); }) {}

std::vector<Watchdog::Neighbour> Watchdog::meet_neighbours(const Communicator& world) {
  std::vector<Neighbour> neighbours;
  for (const std::string& packet :
       world.split_by_node().gather_all(to_packet(Neighbour{world.rank(), getpid()}))) {
    neighbours.push_back(from_packet<Neighbour>(packet));
  }
  return neighbours;
}

void Watchdog::feed(double more_seconds) {
  deadline_ = limit_ > 0 ? now_ + seconds_between_checks + limit_ + more_seconds : HUGE_VAL;
}

// Time is counted in checks, so that none passes while the whole job is suspended.
void Watchdog::check() {
  now_ = now_ + seconds_between_checks;
  const double overdue = now_ - deadline_;
  if (overdue <= 0) {
    return;
  }

  std::string culprit;
  size_t speaker = SIZE_MAX;
  for (const Neighbour& neighbour : neighbours_) {
    const char state = process_state(neighbour.process).value_or(ProcessState{'Z', ""}).state;
    // One that is gone may have spoken already.
    if (state == 'R' || state == 'S' || state == 'Z' || neighbour.rank == rank_) {
      speaker = std::min(speaker, neighbour.rank);
    }
    if (state != 'R' && state != 'S' && culprit.empty()) {
      culprit = fmt::format("rank {} on host {} is {}", neighbour.rank, host_name(),
                            state == 'D'   ? "waiting for a disk"
                            : state == 'Z' ? "gone"
                                           : "frozen");
    }
  }
  const double turn = speaker != rank_ ? 3 : !culprit.empty() ? 0 : rank_ == 0 ? 1 : 2;
  if (overdue > turn * seconds_between_turns) {
    print_message(fmt::format(
        "error: no step has finished for {}: {}. The same command resumes the run from its last "
        "checkpoint. If a "
        "step does take that long, raise engine.stall_seconds.\n",
        format_seconds(limit_ + overdue),
        culprit.empty() ? fmt::format("rank {} on host {} is still waiting", rank_, host_name())
                        : culprit));
    std::_Exit(failed);
  }
}

}  // namespace mlptrain::cli
