#include "formats/table_writer.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/input_files.hpp"
#include "cli/print.hpp"

namespace mlptrain::cli {

void run_convert(Arguments& arguments) {
  std::string output;
  DataFile data(arguments, "Any data file that mlptrain reads");
  arguments.required("-o,--output", "OUT", output, "A .h5 file");
  arguments.parse("  mlptrain convert data.csv.gz -o data.h5");

  check_hdf5_output("convert", output, data);
  const std::unique_ptr<Source> source = data.open();
  const size_t rows = convert_to_hdf5(*source, output);
  print_warnings(source->warnings());
  print_message(fmt::format("Wrote {} to {}\n", count_of(rows, "row"), output));
}

}  // namespace mlptrain::cli
