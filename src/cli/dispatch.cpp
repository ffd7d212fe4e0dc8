#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <variant>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/print.hpp"
#include "formats/hdf5/arrays.hpp"
#include "kernels/backend.hpp"
#include "mlptrain/version.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"

namespace mlptrain::cli {
namespace {

using OnRoot = void (*)(Arguments&);
using OnEveryRank = ExitCode (*)(Arguments&, const Communicator&);

struct Command {
  const char* name;
  const char* purpose;
  std::variant<OnRoot, OnEveryRank> run;
};

constexpr std::array commands{
    Command{"train", "Train a network, an ensemble or a sweep, or resume its run", run_train},
    Command{"init", "Write a commented config that suits a data file", run_init},
    Command{"tune", "Search for the best model that the ranks can find in a given time", run_tune},
    Command{"predict", "Write a model's predictions for a data file", run_predict},
    Command{"evaluate", "Score a model on data with known targets", run_evaluate},
    Command{"inspect", "Show what a model, checkpoint or data file holds", run_inspect},
    Command{"convert", "Write a data file as HDF5, which can be sharded and streamed", run_convert},
    Command{"export", "Write a model as MATLAB, C, Fortran or ONNX", run_export},
    Command{"report", "Write a page that shows one run, or compares several", run_report},
    Command{"plan", "Estimate a run's time, memory and useful rank count", run_plan},
    Command{"doctor", "Say why this machine is slow, and how to fix it", run_doctor},
    Command{"qr", "Factor a matrix, or each of a stack, into /Q and /R", run_qr},
    Command{"svd", "Find the top singular triplets of a matrix: /U, /S and /Vt", run_svd},
    Command{"keys", "List every config key, with its default", run_keys},
};

constexpr const char* footer = R"(The word train may be left out. Each command has its own --help.

Examples:
  mlptrain init data.csv -o net.toml
  mlptrain net.toml
  mpirun -n 8 mlptrain net.toml
  mpirun -n 8 mlptrain tune data.csv --time 10m
  mlptrain predict runs/net/latest/model.h5 inputs.csv -o predictions.csv

Exit codes: 0 done, 1 failed, 2 bad usage, config or data, 75 stopped early and resumable.)";

// An unset shell variable must not pass for an option that was left out.
std::string not_empty(const std::string& text) {
  return text.empty() ? "it is empty" : "";
}

class ParserArguments final : public Arguments {
 public:
  ParserArguments(CLI::App& parser, const std::vector<std::string>& words)
      : parser_(parser), words_(words) {}

  void positional(const char* name, std::string& value, const char* help) override {
    required(name, "", value, help);
  }
  void positionals(const char* name, std::vector<std::string>& values, const char* help) override {
    parser_.add_option(name, values, help)->type_name("")->check(not_empty)->required();
  }
  void required(const char* names, const char* what, std::string& value,
                const char* help) override {
    add(names, what, value, help)->required();
  }
  void option(const char* names, const char* what, std::string& value, const char* help) override {
    add(names, what, value, help);
  }
  void repeated(const char* names, const char* what, std::vector<std::string>& values,
                const char* help) override {
    parser_.add_option(names, values, help)->type_name(what)->allow_extra_args(false);
  }
  void list(const char* names, const char* what, std::vector<std::string>& values,
            const char* help) override {
    parser_.add_option(names, values, help)->type_name(what);
  }
  void flag(const char* names, bool& value, const char* help) override {
    parser_.add_flag(names, value, help);
  }
  void parse(const char* examples) override {
    parser_.footer(fmt::format("Examples:\n{}", examples));
    // The parser takes the words from the back.
    parser_.get_parent()->parse(std::vector(words_.rbegin(), words_.rend()));
  }

 private:
  CLI::Option* add(const char* names, const char* what, std::string& value, const char* help) {
    return parser_.add_option(names, value, help)->type_name(what)->check(not_empty);
  }

  CLI::App& parser_;
  const std::vector<std::string>& words_;
};

std::string version_text() {
  return fmt::format("mlptrain {}\n{}, {}, {}", version(), kernel_libraries(), hdf5_version(),
                     mpi_version());
}

// Puts "train" in front of anything that is neither a command nor a question about the program.
void imply_train(std::vector<std::string>& words, const std::vector<std::string>& names) {
  const std::string first = words.front();
  if (std::ranges::count(names, first) > 0 || first == "-h" || first == "--help" ||
      first == "--version") {
    return;
  }
  if (std::error_code error;
      first.find_first_of("-./") == std::string::npos && !std::filesystem::exists(first, error)) {
    throw AgreedError<InputError>(quote(first), "there is no such command or config file",
                                  suggestion(first, names) + "See mlptrain --help.");
  }
  words.insert(words.begin(), "train");
}

ExitCode run(const Command& command, CLI::App& program, const std::vector<std::string>& words,
             const Communicator& ranks) {
  ParserArguments arguments(*program.get_subcommand(command.name), words);
  try {
    if (const auto* on_every_rank = std::get_if<OnEveryRank>(&command.run)) {
      return (*on_every_rank)(arguments, ranks);
    }
    std::get<OnRoot>(command.run)(arguments);
  } catch (const CLI::Success& question) {
    on_root(ranks, [&] { program.exit(question); });
  } catch (const CLI::ParseError& error) {
    throw AgreedError<InputError>(words.front(), error.what(),
                                  fmt::format("See mlptrain {} --help.", words.front()));
  }
  return done;
}

}  // namespace

ExitCode dispatch(std::vector<std::string> words, const Communicator& world) {
  CLI::App program("Trains fully connected networks on CPUs, from one core to a cluster.",
                   "mlptrain");
  program.set_version_flag("--version", version_text, "Print the version and the libraries in use");
  program.require_subcommand(1);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    program.add_subcommand(command.name, command.purpose);
    names.emplace_back(command.name);
  }
  program.footer(footer);

  if (words.empty()) {
    on_root(world, [&] { print_message(program.help()); });
    return bad_input;
  }
  imply_train(words, names);
  // A question about the program may name no command. Then any command's parser answers it.
  const auto named = std::ranges::find_first_of(words, names);
  const Command& command = named == words.end()
                               ? commands.front()
                               : *std::ranges::find(commands, *named, &Command::name);
  if (std::holds_alternative<OnEveryRank>(command.run)) {
    return run(command, program, words, world);
  }
  on_root(world, [&] { run(command, program, words, Communicator()); });
  return done;
}

}  // namespace mlptrain::cli
