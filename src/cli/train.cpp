#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "formats/files.hpp"
#include "parallel/agreement.hpp"
#include "run/run.hpp"

namespace mlptrain::cli {
namespace {

// Room for a list of a million column names.
constexpr size_t longest_config = 32'000'000;

class Train final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"train", "Train a network, or resume its run",
            "  mlptrain net.toml\n"
            "  mlptrain net.toml --set train.steps=5000 --set model.hidden=[128,128]\n"
            "  mpirun -n 64 mlptrain net.toml --output results/big"};
  }

  void declare(Arguments& arguments) override {
    arguments.positional("CONFIG", config_, "A TOML file; `mlptrain keys` lists what it can set");
    arguments.repeated("--set", "KEY=VALUE", overrides_, "Override a key; no value unsets it");
    arguments.option("-o,--output", "DIR", output_,
                     "The run's folder, in place of runs/<config>/NNN");
    arguments.flag("--fresh", fresh_, "Start again; an old DIR is moved aside, not deleted");
    arguments.flag("-q,--quiet", quiet_, "Print only warnings and errors");
  }

  ExitCode run(const Communicator& world) override {
    catch_stop_signals();
    Console console(quiet_);
    std::string text;
    on_root(world, [&] { text = read_text_file(config_, longest_config); });
    world.broadcast(text);
    Request request{.output = output_, .fresh = fresh_};
    together(world, [&] { request.config = parse_config(text, config_, overrides_); });

    const Result result = train(world, request, console);
    if (world.is_root()) {
      console.close(result);
    }
    return result.summary.status == Status::finished ? done : stopped_early;
  }

 private:
  std::string config_;
  std::vector<std::string> overrides_;
  std::string output_;
  bool fresh_ = false;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_train_command() {
  return std::make_unique<Train>();
}

}  // namespace mlptrain::cli
