#include "run/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "base/text.hpp"
#include "config/idle_keys.hpp"
#include "config/like.hpp"
#include "doctor/quick.hpp"
#include "report/report.hpp"

namespace mlptrain {

namespace {

std::vector<std::string> explain_like(const Config& config, const Plan& plan,
                                      const Dataset& dataset) {
  if (config.like == Like::none || config.places.contains("sweep.like")) {
    return {};
  }
  const std::vector<std::string> changes = changes_by_like(config);
  std::vector<std::string> lines{
      fmt::format("{} {}", like_names.at(static_cast<size_t>(config.like)),
                  changes.empty() ? "changes nothing that the config leaves open"
                                  : fmt::format("sets {}", fmt::join(changes, ", ")))};
  const size_t left_over = config.train.drop_last ? plan.training_rows % plan.pins.batch_size : 0;
  if (left_over > 0) {
    lines.push_back(
        fmt::format("{} of {} {}.", with_commas(left_over), count_of(plan.training_rows, "row"),
                    config.train.shuffle == Shuffle::epoch ? "are left out of each epoch"
                                                           : "are never trained on"));
  }
  if (config.train.shuffle != Shuffle::epoch) {
    lines.push_back(
        fmt::format("Every epoch has the same batches{}.",
                    config.train.shuffle == Shuffle::never ? ", in the order of the file" : ""));
  }
  if (config.data.scale == Scale::none && !dataset.parent) {
    lines.emplace_back("Inputs and targets are not scaled, so the loss is in your units.");
  }
  if (config.optimizer.l2 > 0 && !config.optimizer.l2_per_row) {
    lines.emplace_back("The penalty on the weights keeps the loss from falling very low.");
  }
  return lines;
}

}  // namespace

void introduce(const Config& config, const Plan& plan, const Dataset& dataset, Observer& observer) {
  const char* label = "Like";
  for (const std::string& line : explain_like(config, plan, dataset)) {
    observer.note(fmt::format("{:<10}{}", std::exchange(label, ""), line));
  }
  for (const std::vector<std::string>& warnings : {dataset.warnings, idle_keys(config)}) {
    for (const std::string& warning : warnings) {
      observer.warn(warning);
    }
  }
}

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
