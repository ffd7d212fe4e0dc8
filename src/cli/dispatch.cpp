#include "cli/dispatch.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "base/text.hpp"
#include "cli/print.hpp"
#include "formats/hdf5/arrays.hpp"
#include "kernels/backend.hpp"
#include "mlptrain/version.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"

namespace mlptrain::cli {
namespace {

constexpr const char* footer = R"(The word train may be left out. Each command has its own --help.

Examples:
  mlptrain init data.csv -o net.toml
  mlptrain net.toml
  mpirun -n 8 mlptrain net.toml
  mlptrain predict runs/net/latest/model.h5 inputs.csv -o predictions.csv

Exit codes: 0 done, 1 failed, 2 bad usage, config or data, 75 stopped early and resumable.)";

class ParserArguments final : public Arguments {
 public:
  explicit ParserArguments(CLI::App& parser) : parser_(parser) {}

  void positional(const char* name, std::string& value, const char* help) override {
    required(name, "", value, help);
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

 private:
  CLI::Option* add(const char* names, const char* what, std::string& value, const char* help) {
    // An unset shell variable must not pass for an option that was left out.
    const auto not_empty = [](const std::string& text) {
      return text.empty() ? "it is empty" : "";
    };
    return parser_.add_option(names, value, help)->type_name(what)->check(not_empty);
  }

  CLI::App& parser_;
};

std::string version_text() {
  return fmt::format("mlptrain {}\n{}, {}, {}", version(), kernel_libraries(), hdf5_version(),
                     mpi_version());
}

// Puts "train" in front of anything that is neither a command nor a question about the program.
void imply_train(std::vector<std::string>& words, const std::vector<std::string>& commands) {
  const std::string first = words.empty() ? "" : words.front();
  const auto is_first = [&](const std::string& word) { return word == first; };
  if (words.empty() || std::any_of(commands.begin(), commands.end(), is_first) || first == "-h" ||
      first == "--help" || first == "--version") {
    return;
  }
  if (std::error_code error;
      first.find_first_of("-./") == std::string::npos && !std::filesystem::exists(first, error)) {
    throw AgreedError<InputError>(quote(first), "there is no such command or config file",
                                  suggestion(first, commands) + "See mlptrain --help.");
  }
  words.insert(words.begin(), "train");
}

}  // namespace

ExitCode LocalCommand::run(const Communicator& world) {
  on_root(world, [&] { run_here(); });
  return done;
}

ExitCode dispatch(std::vector<std::string> words, const Communicator& world) {
  const std::vector<std::unique_ptr<Command>> commands = make_commands();
  CLI::App program("Trains fully connected networks on CPUs, from one core to a cluster.",
                   "mlptrain");
  program.set_version_flag("--version", version_text, "Print the version and the libraries in use");
  program.require_subcommand(1);
  std::vector<std::string> names;
  for (const std::unique_ptr<Command>& command : commands) {
    const Command::Help help = command->help();
    CLI::App& parser = *program.add_subcommand(help.name, help.purpose);
    parser.footer(fmt::format("Examples:\n{}", help.examples));
    ParserArguments arguments(parser);
    command->declare(arguments);
    names.emplace_back(help.name);
  }
  program.footer(footer);

  if (words.empty()) {
    on_root(world, [&] { print_message(program.help()); });
    return bad_input;
  }
  imply_train(words, names);
  const std::string name = words.front();
  try {
    std::reverse(words.begin(), words.end());  // The parser takes them from the back.
    program.parse(words);
  } catch (const CLI::Success& question) {
    on_root(world, [&] { program.exit(question); });
    return done;
  } catch (const CLI::ParseError& error) {
    throw AgreedError<InputError>(name, error.what(), fmt::format("See mlptrain {} --help.", name));
  }
  return commands.at(std::find(names.begin(), names.end(), name) - names.begin())->run(world);
}

}  // namespace mlptrain::cli
