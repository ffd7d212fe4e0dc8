#include "export/export.hpp"
#include <fmt/format.h>
#include "cli/command.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::cli {
namespace {

class ExportCommand final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"export", "Write a model as MATLAB, C, Fortran or ONNX",
            "  mlptrain export runs/net5/latest/model.h5 -o net5.m\n"
            "  mlptrain export model.h5 -o closure.f90"};
  }

  void declare(Arguments& arguments) override {
    arguments.positional("MODEL", model_, "A model.h5, a checkpoint or a run's folder");
    arguments.required("-o,--output", "OUT", output_,
                       "A .m, .mat, .c, .f90 or .onnx file; the function takes its name");
  }

 private:
  void run_here() override {
    require_different(output_, model_);
    const std::string function = export_model(read_model_file(model_).model, output_);
    print_message(fmt::format("Wrote {}{}\n", output_,
                              function.empty() ? "" : ", with the function " + function));
  }

  std::string model_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() {
  return std::make_unique<ExportCommand>();
}

}  // namespace mlptrain::cli
