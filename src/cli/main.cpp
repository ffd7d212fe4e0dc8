#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "base/machine.hpp"
#include "cli/command.hpp"
#include "cli/launch_check.hpp"
#include "cli/print.hpp"
#include "formats/hdf5/arrays.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"

namespace mlptrain::cli {
namespace {

// Once a launcher has killed the other ranks, its own exit code may be theirs. So a job script
// names a file for ours.
int tell_job_script(int code) {
  if (const std::string file = environment("MLPTRAIN_EXIT_FILE"); !file.empty()) {
    std::ofstream(file) << code << '\n';
  }
  return code;
}

// The one place where an exception becomes a message and an exit code.
int run_program(const std::vector<std::string>& words, const Launch& launch) {
  const Communicator& world = launch.world();
  if (world.is_root() && world.size() > 1 && !launch.overruled_windows().empty()) {
    print_message(fmt::format("Ranks share memory through osc sm, in place of OMPI_MCA_osc={}.\n",
                              launch.overruled_windows()));
  }
  try {
    return dispatch(words, world);
  } catch (const ExplainedElsewhere&) {
    return bad_input;
  } catch (const std::exception& error) {
    const int code = dynamic_cast<const InputError*>(&error) != nullptr ? bad_input : failed;
    if (world.size() > 1 && dynamic_cast<const Agreed*>(&error) == nullptr) {
      print_message(fmt::format("error: {} (On rank {}, host {}.)\n", describe(error), world.rank(),
                                host_name()));
      launch.abort(tell_job_script(code));
    }
    if (world.is_root()) {
      print_message(fmt::format("error: {}\n", describe(error)));
    }
    return code;
  }
}

}  // namespace
}  // namespace mlptrain::cli

int main(int argc, char** argv) {
  using namespace mlptrain;
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails like any other.
  set_up_hdf5_for_program();
  const Launch launch;
  const int code = cli::run_program({argv + 1, argv + argc}, launch);
  return launch.world().is_root() ? cli::tell_job_script(code) : code;
}
