#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/input_files.hpp"
#include "cli/print.hpp"
#include "store/summary.hpp"

namespace mlptrain::cli {

void run_evaluate(Arguments& arguments) {
  std::string model_path;
  std::string targets;
  bool json = false;
  arguments.positional("MODEL", model_path, "A model.h5, a checkpoint or a run's folder");
  DataFile data(arguments, "A file with the model's inputs and targets");
  arguments.option("--targets-file", "F", targets, "The targets, if they are kept apart");
  arguments.flag("--json", json, "Print one JSON object");
  arguments.parse(
      "  mlptrain evaluate runs/net/latest/model.h5 test.csv\n"
      "  mlptrain evaluate model.h5 images.gz --targets-file labels.gz --json");

  const Blend blend = data.read_model(model_path);
  const Applied applied = evaluate(blend, {data.path(), targets, data.options()});
  tell_of_data(applied, blend.first().schema);
  print_result(
      json ? encode_score(applied.score)
           : fmt::format("{}: {}\n", count_of(applied.rows, "row"), describe_score(applied.score)));
}

}  // namespace mlptrain::cli
