#include <fmt/format.h>

#include <csignal>

#include "base/machine.hpp"
#include "cli/command.hpp"
#include "cli/print.hpp"
#include "formats/hdf5/arrays.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"

// The one place where an exception becomes a message and an exit code.
int main(int argc, char** argv) {
  using namespace mlptrain;
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails like any other.
  set_up_hdf5_for_program();
  const Launch launch;
  const Communicator& world = launch.world();
  try {
    return cli::dispatch({argv + 1, argv + argc}, world);
  } catch (const std::exception& error) {
    const int code =
        dynamic_cast<const InputError*>(&error) != nullptr ? cli::bad_input : cli::failed;
    if (world.size() > 1 && dynamic_cast<const Agreed*>(&error) == nullptr) {
      cli::print_message(fmt::format("error: {} (On rank {}, host {}.)\n", describe(error),
                                     world.rank(), host_name()));
      launch.abort(code);
    }
    if (world.is_root()) {
      cli::print_message(fmt::format("error: {}\n", describe(error)));
    }
    return code;
  }
}
