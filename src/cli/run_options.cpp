#include "cli/run_options.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ctime>

#include "base/clock.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "parallel/launch.hpp"
#include "study/run.hpp"

namespace mlptrain::cli {
namespace {

// The seconds until it is time to save before SLURM ends the job, or infinity if it names no end.
double allotted_seconds() {
  const double end = std::strtod(environment("SLURM_JOB_END_TIME").c_str(), nullptr);
  const double left = end - static_cast<double>(std::time(nullptr));
  return end > 0 ? left - std::clamp(left / 10, 1.0, 120.0) : HUGE_VAL;
}

// Whether the launcher started several processes that MPI has not joined up. Each would train on
// its own, into the same folder. The first of them throws the explanation.
bool is_one_of_many_roots(const Communicator& world) {
  const WorkerId id = launch_rank();
  if (world.size() > 1 || id.count <= 1) {
    return false;
  }
  if (id.index == 0) {
    throw InputError("the launcher",
                     fmt::format("it started {} tasks, but MPI sees each as a separate rank 0",
                                 with_commas(id.count)),
                     fmt::format("With srun, add --mpi=pmix, or another from srun --mpi=list. With "
                                 "mpirun, use the one of {}.",
                                 mpi_version()));
  }
  sleep_seconds(1);  // The launcher may end them all at the first exit.
  return true;
}

}  // namespace

RunOptions::RunOptions(Arguments& arguments) {
  arguments.option("-o,--output", "DIR", output_,
                   "The run's folder, in place of runs/<config>/NNN");
  arguments.flag("--fresh", fresh_, "Start again; an old DIR is moved aside, not deleted");
  arguments.flag("-q,--quiet", quiet_, "Print only warnings and errors");
}

ExitCode RunOptions::run(const Communicator& world, const std::function<Config()>& load) const {
  if (is_one_of_many_roots(world)) {
    return bad_input;
  }
  catch_stop_signals();
  const Request request{load(), output_, fresh_, allotted_seconds()};
  Watchdog watchdog(world, request.config.engine.stall_seconds);
  Console console(quiet_, watchdog);
  const Result result = run_study(world, request, console);
  if (world.is_root()) {
    console.close(result);
  }
  return result.summary.status == Status::finished ? done : stopped_early;
}

}  // namespace mlptrain::cli
