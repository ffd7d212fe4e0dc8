// The engine on a simulated cluster, through SimGrid's MPI. `tools/bench scaling` drives it.

#include <fmt/format.h>

#include <string>
#include <vector>

#include "experiments.hpp"

int main(int argc, char** argv) {
  using namespace mlptrain::simulator;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "arithmetic") {
    const double difference = compare_with_serial(std::stoul(words[1]), std::stoul(words[2]));
    fmt::print("After {} steps, {} simulated ranks are {:.2g} from a serial run.\n", words[2],
               words[1], difference);
    return difference < 1e-5 ? 0 : 1;
  }
  if (words.size() == 3 && words[0] == "scheduler") {
    const SchedulingResult result = time_scheduler(std::stoul(words[1]), std::stoul(words[2]));
    fmt::print(
        "{} trials took {:.0f} s, with the ranks {:.1f}% busy and at most {:.2f} GB on rank 0.\n",
        result.finished, result.seconds, 100 * result.busy_share, result.peak_bytes / 1e9);
    return result.finished == std::stoul(words[2]) ? 0 : 1;
  }
  if (words.size() == 4 && words[0] == "flat") {
    fmt::print("{}\n", time_flat(std::stoul(words[1]), std::stoul(words[2]), std::stod(words[3])));
    return 0;
  }
  if ((words.size() == 4 || words.size() == 5) && words[0] == "leaders") {
    const Busy busy{std::stod(words[3]), words.size() == 5 ? std::stod(words[4]) : 0};
    fmt::print("{}\n", time_leaders(std::stoul(words[1]), std::stoul(words[2]), busy));
    return 0;
  }
  fmt::print(
      stderr,
      "usage: mlptrain_simulator arithmetic RANKS STEPS\n"
      "       mlptrain_simulator scheduler RANKS TRIALS\n"
      "       mlptrain_simulator flat RANKS PARAMETERS BUSY_SECONDS\n"
      "       mlptrain_simulator leaders RANKS PARAMETERS BUSY_SECONDS [OVERLAPPED_SECONDS]\n");
  return 2;
}
