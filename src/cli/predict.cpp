#include <fmt/format.h>

#include <cfloat>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/input_files.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::cli {
namespace {

void check_extras(const Blend& blend, const PredictionExtras& extras, const std::string& path) {
  const Model& model = blend.first();
  if (extras.probabilities && !model.is_classifier()) {
    throw InputError(path, "this model is no classifier", "Leave out --probabilities.");
  }
  if (extras.coverage > 0) {
    check_interval(blend, extras.coverage, path);
  }
  if (const size_t pairs = model.network.spec.outputs() * total_width(model.schema.inputs);
      extras.jacobian && pairs > most_columns) {
    throw InputError(path,
                     fmt::format("its Jacobian has {}, and a file may have {}",
                                 count_of(pairs, "column"), with_commas(most_columns)),
                     "Export the model, and call its function with a Jacobian.");
  }
}

}  // namespace

void run_predict(Arguments& arguments) {
  std::string model_path;
  std::string output;
  std::string interval;
  PredictionExtras extras;
  arguments.positional("MODEL", model_path,
                       "A model.h5, a checkpoint, a run's folder or an .onnx file");
  DataFile data(arguments, "A file with the model's inputs, or several that each have some",
                std::vector<std::string>());
  arguments.required("-o,--output", "OUT", output, "A .csv, .h5, .mat, .npy, .nc or .parquet file");
  arguments.flag("--probabilities", extras.probabilities,
                 "For a classifier, add a column for each class");
  arguments.option("--interval", "P", interval,
                   "Add bounds that hold this share of new rows, such as 0.9");
  arguments.flag("--jacobian", extras.jacobian, "Add the derivative of each target by each input");
  arguments.parse(
      "  mlptrain predict runs/net/latest/model.h5 new.csv -o predictions.csv\n"
      "  mlptrain predict model.h5 new.csv -o bounds.csv --interval 0.9 --jacobian\n"
      "  mlptrain predict model.h5 state.nc surface.nc -o fluxes.nc\n"
      "  mlptrain predict model.h5 images.gz -o labels.h5 --probabilities");
  read_option("predict", "--interval", interval,
              config::real(extras.coverage, {DBL_MIN, 1 - 1e-12, "between 0 and 1, such as 0.9"}));

  require_different(output, model_path);
  require_different(output, std::filesystem::path(model_path) / "model.h5");
  for (const std::filesystem::path& path : data.paths()) {
    require_different(output, path);
  }
  const Blend blend = data.read_model(model_path);
  check_extras(blend, extras, model_path);
  const Applied applied = predict(blend, {data.paths(), {}, data.options()}, output, extras);
  if (is_onnx_file(model_path) && blend.first().is_classifier() && !extras.probabilities) {
    print_message(
        "This graph counts as a classifier. For the values that it gives, add --probabilities.\n");
  }
  tell_of_data(applied, blend.first().schema);
  print_message(fmt::format("Wrote {} to {}\n", count_of(applied.rows, "prediction"), output));
}

}  // namespace mlptrain::cli
