#include "report/report.hpp"
#include <fmt/format.h>
#include "cli/command.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::cli {
namespace {

class ReportCommand final : public LocalCommand {
 public:
  [[nodiscard]] Help help() const override {
    return {"report", "Write a page that shows one run, or compares several",
            "  mlptrain report runs/net/latest\n"
            "  mlptrain report runs/net/* -o compared.html"};
  }

  void declare(Arguments& arguments) override {
    arguments.list("DIR", "", folders_, "The folders of runs");
    arguments.option("-o,--output", "FILE", output_,
                     "In place of report.html in the one DIR, or for several in this folder");
  }

 private:
  void run_here() override {
    const std::vector<std::filesystem::path> folders(folders_.begin(), folders_.end());
    if (folders.empty()) {
      throw InputError("report", "DIR is required", "See mlptrain report --help.");
    }
    std::filesystem::path output = output_;
    if (output.empty()) {
      output = folders.size() == 1 ? folders.front() / report_name : report_name;
    } else if (output.extension() != ".html" && output.extension() != ".htm") {
      throw InputError(shown(output), "a report is a web page", "End its name in .html.");
    }
    write_report(folders, output);
    print_message(fmt::format("Wrote {}\n", shown(output)));
  }

  std::vector<std::string> folders_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace mlptrain::cli
