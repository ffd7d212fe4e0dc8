#include "export/export.hpp"
#include <fmt/format.h>
#include "cli/command.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::cli {

void run_export(Arguments& arguments) {
  std::string model_path;
  std::string output;
  arguments.positional("MODEL", model_path,
                       "A model.h5, a checkpoint, a run's folder or an .onnx file");
  arguments.required("-o,--output", "OUT", output,
                     "A .m, .mat, .c, .f90 or .onnx file; the function takes its name");
  arguments.parse(
      "  mlptrain export runs/net5/latest/model.h5 -o net5.m\n"
      "  mlptrain export model.h5 -o closure.f90");

  require_different(output, model_path);
  const std::string function = export_model(read_model_file(model_path).blend, output);
  print_message(fmt::format("Wrote {}{}\n", output,
                            function.empty() ? "" : ", with the function " + function));
}

}  // namespace mlptrain::cli
