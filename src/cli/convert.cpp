#include "formats/convert.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/data_file.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::cli {
namespace {

class Convert final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"convert", "Write a data file as HDF5, which can be sharded and streamed",
            "  mlptrain convert data.csv.gz -o data.h5"};
  }

  void declare(Arguments& arguments) override {
    data_.declare(arguments, "Any data file that mlptrain reads");
    arguments.required("-o,--output", "OUT", output_, "A .h5 file");
  }

 private:
  void run_here() override {
    const std::string extension = lower_case(std::filesystem::path(output_).extension().string());
    if (extension != ".h5" && extension != ".hdf5") {
      throw InputError(output_, "convert writes only HDF5", "End the name with .h5.");
    }
    require_different(output_, data_.path());
    const std::unique_ptr<Source> source = data_.open();
    const size_t rows = convert_to_hdf5(*source, output_);
    for (const std::string& warning : source->warnings()) {
      print_message(fmt::format("warning: {}\n", warning));
    }
    print_message(fmt::format("Wrote {} to {}\n", count_of(rows, "row"), output_));
  }

  DataFile data_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_convert_command() {
  return std::make_unique<Convert>();
}

}  // namespace mlptrain::cli
