#include <fmt/format.h>
#include "cli/input_files.hpp"
#include "cli/print.hpp"
#include "formats/output_file.hpp"
#include "study/suggest.hpp"

namespace mlptrain::cli {

void run_init(Arguments& arguments) {
  std::vector<std::string> targets;
  std::string targets_file;
  std::string output;
  DataFile data(arguments, "Any data file that mlptrain reads, or several with different columns",
                {"data.log", "data.signed_log", "data.derivatives", "validation.groups"});
  arguments.list("--targets", "NAME", targets,
                 "The columns or arrays to predict; default the last");
  arguments.option("--targets-file", "F", targets_file, "The targets, if they are kept apart");
  arguments.option("-o,--output", "FILE", output, "A new file, in place of standard output");
  arguments.parse(
      "  mlptrain init concrete.csv -o concrete.toml\n"
      "  mlptrain init penguins.csv --targets species > penguins.toml\n"
      "  mlptrain init state.nc flux.nc --targets flux --set data.sample_dims=[time,site]");

  namespace fs = std::filesystem;
  if (std::error_code error; fs::exists(output, error)) {
    throw InputError(output, "this file exists", "Choose another name, or remove it first.");
  }
  const auto in_full = [](const fs::path& path) { return folder_of(path) / path.filename(); };
  Config::DataSection section;
  std::ranges::transform(data.paths(), std::back_inserter(section.files), in_full);
  section.targets_files = targets_file.empty() ? Paths{} : Paths{in_full(targets_file)};
  section.columns = data.settings().data.columns;
  section.columns.targets = targets;
  section.reading = data.options();
  const Suggestion suggestion = suggest_config(section, output.empty() ? "" : folder_of(output));
  print_message(fmt::format("Columns  {}\n{}", describe_schema(suggestion.schema),
                            targets.empty() && targets_file.empty()
                                ? "If that is not what to predict, add --targets.\n"
                                : ""));
  for (const std::string& hint : suggestion.hints) {
    print_message(hint + '\n');
  }
  if (output.empty()) {
    print_result(suggestion.text);
    return;
  }
  write_atomically(output, suggestion.text);
  print_message(fmt::format("Wrote {0}. To train it: mlptrain {0}\n", output));
}

}  // namespace mlptrain::cli
