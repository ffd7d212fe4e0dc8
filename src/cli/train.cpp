#include "cli/input_files.hpp"
#include "cli/run_options.hpp"

namespace mlptrain::cli {

ExitCode run_train(Arguments& arguments, const Communicator& world) {
  ConfigFile config_file(arguments);
  RunOptions options(arguments);
  arguments.parse(
      "  mlptrain net.toml\n"
      "  mlptrain net.toml --set train.steps=5000 --set model.hidden=[128,128]\n"
      "  mlptrain net.toml --set sweep.optimizer.learning_rate=[1e-3,3e-3,1e-2]\n"
      "  mpirun -n 64 mlptrain net.toml --output results/big");
  return options.run(world, [&] { return config_file.load(world); });
}

}  // namespace mlptrain::cli
