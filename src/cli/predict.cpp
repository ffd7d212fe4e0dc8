#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/input_files.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::cli {

void run_predict(Arguments& arguments) {
  std::string model_path;
  std::string output;
  bool probabilities = false;
  arguments.positional("MODEL", model_path, "A model.h5, a checkpoint or a run's folder");
  DataFile data(arguments, "A file with the model's inputs");
  arguments.required("-o,--output", "OUT", output, "A .csv, .h5, .mat or .npy file");
  arguments.flag("--probabilities", probabilities, "For a classifier, add a column for each class");
  arguments.parse(
      "  mlptrain predict runs/net/latest/model.h5 new.csv -o predictions.csv\n"
      "  mlptrain predict model.h5 images.gz -o labels.h5 --probabilities");

  require_different(output, model_path);
  require_different(output, std::filesystem::path(model_path) / "model.h5");
  require_different(output, data.path());
  const Blend blend = data.read_model(model_path);
  if (probabilities && !blend.first().is_classifier()) {
    throw InputError(model_path, "this model is no classifier", "Leave out --probabilities.");
  }
  const Applied applied = predict(blend, {data.path(), {}, data.options()}, output, probabilities);
  tell_of_data(applied, blend.first().schema);
  print_message(fmt::format("Wrote {} to {}\n", count_of(applied.rows, "prediction"), output));
}

}  // namespace mlptrain::cli
