#include "report/report.hpp"

#include <fmt/format.h>
#include <set>
#include "base/text.hpp"
#include "embedded.hpp"
#include "formats/output_file.hpp"
#include "mlptrain/version.hpp"
#include "report/sections.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;
using namespace reporting;

std::string page(const Markup& title, const Markup& content) {
  return fmt::format(fmt::runtime(embedded::page_html), fmt::arg("title", title.html()),
                     fmt::arg("style", embedded::style_css), fmt::arg("content", content.html()),
                     fmt::arg("version", version()));
}

std::string page_of_one(const Run& run) {
  const std::span<const Run> runs(&run, 1);
  return page(run.name, overview_section(run) + warnings_section(runs) + blend_section(run) +
                            members_section(run) + search_sections(run) + curves_section(run) +
                            errors_section(run) + fit_section(run) + inputs_section(run) +
                            units_section(run) + time_section(runs) +
                            settings_section("Settings", run.settings));
}

std::string page_of_several(std::vector<Run> runs) {
  std::ranges::stable_sort(runs, {}, &Run::error);
  const std::vector<TrialResult> trials(runs.begin(), runs.end());
  return page(count_of(runs.size(), "run") + " compared",
              comparison_section(trials) + warnings_section(runs) + curves_section(trials) +
                  time_section(runs) +
                  settings_section("Settings in common", common_settings(trials)));
}

}  // namespace

void report_run(const fs::path& folder, const Record& record, const Summary& summary,
                const ReportSubject* subject) {
  const Diagnostics diagnostics = subject != nullptr ? diagnose(*subject) : Diagnostics{};
  if (subject != nullptr) {
    write_atomically(folder / diagnostics_name, encode_diagnostics(diagnostics));
  } else {
    std::error_code absent;
    fs::remove(folder / diagnostics_name, absent);  // An earlier start may have left one.
  }
  write_atomically(folder / report_name,
                   page_of_one(make_run(folder, record, summary, diagnostics)));
}

void write_report(std::span<const fs::path> folders, const fs::path& output) {
  std::vector<Run> runs;
  std::set<fs::path> seen;  // runs/net/* names the newest run twice, once as `latest`.
  for (const fs::path& folder : folders) {
    Run run = read_run(folder);
    if (seen.insert(fs::canonical(folder)).second) {
      runs.push_back(std::move(run));
    }
  }
  write_atomically(output,
                   runs.size() == 1 ? page_of_one(runs.front()) : page_of_several(std::move(runs)));
}

}  // namespace mlptrain
