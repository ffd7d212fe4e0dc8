#include "cli/run_options.hpp"

#include "cli/console.hpp"
#include "cli/job_clock.hpp"
#include "cli/launch_check.hpp"
#include "study/run.hpp"

namespace mlptrain::cli {

RunOptions::RunOptions(Arguments& arguments) {
  arguments.option("-o,--output", "DIR", output_,
                   "The run's folder, in place of runs/<config>/NNN");
  arguments.flag("--fresh", fresh_, "Start again; an old run in DIR is moved aside, not deleted");
  arguments.flag("-q,--quiet", quiet_, "Print only warnings and errors");
}

ExitCode RunOptions::run(const Communicator& world, const std::function<Config()>& load) const {
  require_joined(world);
  catch_stop_signals();
  Request request{load(), output_, fresh_};
  Watchdog watchdog(world, request.config.engine.stall_seconds);
  Console console(quiet_, watchdog);
  request.allotted_seconds = JobClock(console);
  const Result result = run_study(world, request, console);
  if (world.is_root()) {
    console.close(result);
  }
  return result.summary.status == Status::finished ? done : stopped_early;
}

}  // namespace mlptrain::cli
