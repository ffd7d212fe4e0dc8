#include "report/report.hpp"
#include <fmt/format.h>
#include "cli/command.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::cli {

void run_report(Arguments& arguments) {
  std::vector<std::string> names;
  std::string page;
  arguments.list("DIR", "", names, "The folders of runs");
  arguments.option("-o,--output", "FILE", page,
                   "In place of report.html in the one DIR, or for several in this folder");
  arguments.parse(
      "  mlptrain report runs/net/latest\n"
      "  mlptrain report runs/net/* -o compared.html");

  const std::vector<std::filesystem::path> folders(names.begin(), names.end());
  if (folders.empty()) {
    throw InputError("report", "DIR is required", "See mlptrain report --help.");
  }
  std::filesystem::path output = page;
  if (output.empty()) {
    output = folders.size() == 1 ? folders.front() / report_name : report_name;
  } else if (output.extension() != ".html" && output.extension() != ".htm") {
    throw InputError(shown(output), "a report is a web page", "End its name in .html.");
  }
  write_report(folders, output);
  print_message(fmt::format("Wrote {}\n", shown(output)));
}

}  // namespace mlptrain::cli
