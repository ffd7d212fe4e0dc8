#include "cli/config_file.hpp"
#include "cli/console.hpp"
#include "cli/launcher.hpp"
#include "cli/signals.hpp"
#include "study/run.hpp"

namespace mlptrain::cli {
namespace {

class Train final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"train", "Train a network, an ensemble or a sweep, or resume its run",
            "  mlptrain net.toml\n"
            "  mlptrain net.toml --set train.steps=5000 --set model.hidden=[128,128]\n"
            "  mlptrain net.toml --set sweep.optimizer.learning_rate=[1e-3,3e-3,1e-2]\n"
            "  mpirun -n 64 mlptrain net.toml --output results/big"};
  }

  void declare(Arguments& arguments) override {
    config_.declare(arguments);
    arguments.option("-o,--output", "DIR", output_,
                     "The run's folder, in place of runs/<config>/NNN");
    arguments.flag("--fresh", fresh_, "Start again; an old DIR is moved aside, not deleted");
    arguments.flag("-q,--quiet", quiet_, "Print only warnings and errors");
  }

  ExitCode run(const Communicator& world) override {
    if (is_one_of_many_roots(world)) {
      return bad_input;
    }
    catch_stop_signals();
    const Request request{config_.load(world), output_, fresh_, allotted_seconds()};
    Watchdog watchdog(world, request.config.engine.stall_seconds);
    Console console(quiet_, watchdog);
    const Result result = run_study(world, request, console);
    if (world.is_root()) {
      console.close(result);
    }
    return result.summary.status == Status::finished ? done : stopped_early;
  }

 private:
  ConfigFile config_;
  std::string output_;
  bool fresh_ = false;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_train_command() {
  return std::make_unique<Train>();
}

}  // namespace mlptrain::cli
