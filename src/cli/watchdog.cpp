#include "cli/watchdog.hpp"

#include <fmt/format.h>
#include <pthread.h>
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

// A busy file server may take long over one sync, and ending the job would lose what is being
// saved.
constexpr double limits_while_saving = 10;

// The other ranks spin while rank 0 scores and saves, even if its whole host has frozen.
constexpr double longest_wait_for_root = 3600;

clockid_t own_thread_clock() {
  clockid_t clock = CLOCK_PROCESS_CPUTIME_ID;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

char state_of(long process) {
  return process_state(process).value_or(ProcessState{'Z', ""}).state;
}

}  // namespace

Watchdog::Watchdog(const Communicator& world, double limit)
    : rank_(world.rank()),
      is_alone_(world.size() == 1),
      limit_(limit),
      neighbours_(meet_neighbours(world)),
      deadline_(HUGE_VAL),
      main_clock_(own_thread_clock()),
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
  is_working_ = false;
  deadline_ = limit_ > 0 ? now_ + seconds_between_checks + limit_ + more_seconds : HUGE_VAL;
}

void Watchdog::watch(Work work) {
  feed();
  work_ = work;
  work_began_ = now_.load();
  is_working_ = true;
}

// Since the last check. A rank that waits in MPI spins, and so counts. Timers such as this one take
// a little time even while all else is blocked.
bool Watchdog::has_run() {
  const double main_before = std::exchange(main_seconds_, seconds_on(main_clock_));
  const double before = std::exchange(process_seconds_, seconds_on(CLOCK_PROCESS_CPUTIME_ID));
  return main_seconds_ > main_before || process_seconds_ - before > 0.05 * seconds_between_checks;
}

// Time is counted in checks, so that none passes while the whole job is suspended.
void Watchdog::check() {
  now_ = now_ + seconds_between_checks;
  const auto is_frozen = [](const Neighbour& one) { return state_of(one.process) == 'T'; };
  double deadline = deadline_;
  const bool has_waited_enough =
      rank_ > 0 && work_ != Work::loading && now_ > work_began_ + longest_wait_for_root;
  if (is_working_ && limit_ > 0 && !has_waited_enough && has_run() &&
      std::ranges::none_of(neighbours_, is_frozen)) {
    const double patience = work_ == Work::saving ? limits_while_saving * limit_ : limit_;
    deadline_.compare_exchange_strong(deadline, now_ + patience);  // Unless it has just been fed.
  }
  const double overdue = now_ - deadline_;
  if (overdue <= 0) {
    return;
  }

  std::string culprit;
  size_t speaker = SIZE_MAX;
  for (const Neighbour& neighbour : neighbours_) {
    const char state = state_of(neighbour.process);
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
  const double turn = speaker != rank_ ? 3 : !culprit.empty() || is_alone_ ? 0 : rank_ == 0 ? 1 : 2;
  if (overdue > turn * seconds_between_turns) {
    constexpr std::array works{"loading", "scoring", "saving"};
    const std::string stall =
        is_working_ ? fmt::format("{} has stood still", works.at(static_cast<size_t>(work_.load())))
                    : "no step has finished";
    print_message(fmt::format(
        "error: {} for {}: {}. The same command resumes the run from its last checkpoint. If it "
        "does "
        "take that long, raise engine.stall_seconds.\n",
        stall,
        format_seconds((is_working_ && work_ == Work::saving ? limits_while_saving : 1) * limit_ +
                       overdue),
        culprit.empty() ? fmt::format("rank {} on host {} is still waiting", rank_, host_name())
                        : culprit));
    std::_Exit(failed);
  }
}

}  // namespace mlptrain::cli
