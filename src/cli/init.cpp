#include <fmt/format.h>
#include "cli/data_file.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "formats/output_file.hpp"
#include "study/suggest.hpp"

namespace mlptrain::cli {
namespace {

class InitCommand final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"init", "Write a commented config that suits a data file",
            "  mlptrain init concrete.csv -o concrete.toml\n"
            "  mlptrain init penguins.csv --targets species > penguins.toml"};
  }

  void declare(Arguments& arguments) override {
    data_.declare(arguments, "Any data file that mlptrain reads");
    arguments.list("--targets", "NAME", targets_,
                   "The columns or arrays to predict; default the last");
    arguments.option("--targets-file", "F", targets_file_, "The targets, if they are kept apart");
    arguments.option("-o,--output", "FILE", output_, "A new file, in place of standard output");
  }

 private:
  void run_here() override {
    namespace fs = std::filesystem;
    if (std::error_code error; fs::exists(output_, error)) {
      throw InputError(output_, "this file exists", "Choose another name, or remove it first.");
    }
    const auto in_full = [](const fs::path& path) { return folder_of(path) / path.filename(); };
    const Config::DataSection data{
        .files = {in_full(data_.path())},
        .targets_files = targets_file_.empty() ? Paths{} : Paths{in_full(targets_file_)},
        .columns = ColumnChoice{.targets = targets_},
        .reading = data_.options()};
    const Suggestion suggestion = suggest_config(data, output_.empty() ? "" : folder_of(output_));
    print_message(fmt::format("Columns  {}\n{}", describe_schema(suggestion.schema),
                              targets_.empty() && targets_file_.empty()
                                  ? "If that is not what to predict, add --targets.\n"
                                  : ""));
    if (output_.empty()) {
      print_result(suggestion.text);
      return;
    }
    write_atomically(output_, suggestion.text);
    print_message(fmt::format("Wrote {0}. To train it: mlptrain {0}\n", output_));
  }

  DataFile data_;
  std::vector<std::string> targets_;
  std::string targets_file_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_init_command() {
  return std::make_unique<InitCommand>();
}

}  // namespace mlptrain::cli
