#include "run/advice.hpp"

#include <fmt/format.h>
#include "doctor/quick.hpp"
#include "report/report.hpp"

namespace mlptrain {

void warn_of_machine(const Site& site, const Config& config, bool wants_more_cores,
                     Observer& observer) {
  const bool factors = config.data.pca > 0 || config.model.init == Init::orthogonal;
  for (const std::string& warning : doctor::quick_warnings(site, {factors, wants_more_cores})) {
    observer.warn(warning);
  }
}

void leave_report(const std::filesystem::path& folder, const Model* model, TableView validation,
                  TableView training, Observer& observer) {
  constexpr size_t most_rows = 2000;
  const TableView table = validation.rows > 0 ? validation : training;
  std::vector<const float*> rows(std::min(most_rows, table.rows));
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i] = table.row(share(table.rows, {i, rows.size()}).begin);
  }
  try {
    report_run(folder, model, {rows, validation.rows > 0});
  } catch (const Error& error) {
    observer.warn(fmt::format("there is no report, because {}", error.what()));
  }
}

}  // namespace mlptrain
