// docs/report.md lists the thresholds.

#include <fmt/format.h>
#include "base/text.hpp"
#include "report/sections.hpp"

namespace mlptrain::reporting {
namespace {

using Warning = Finding;
using Warnings = std::vector<Warning>;

// The means of up to 20 windows of the run, because single rows are noisy.
std::vector<HistoryRow> smoothed(std::vector<HistoryRow> history) {
  std::erase_if(history, [](const HistoryRow& row) {
    return !std::isfinite(row.train_loss + row.validation_loss);
  });
  std::vector<HistoryRow> means(std::min<size_t>(history.size(), 20), HistoryRow{0, 0, 0, 0});
  for (size_t i = 0; i < means.size(); ++i) {
    const Range window = share(history.size(), {i, means.size()});
    for (size_t at = window.begin; at < window.end; ++at) {
      means[i].train_loss += history[at].train_loss / static_cast<double>(window.size());
      means[i].validation_loss += history[at].validation_loss / static_cast<double>(window.size());
    }
    means[i].step = history[(window.begin + window.end) / 2].step;
  }
  return means;
}

void check_ending(const Run& run, Warnings& warnings) {
  if (run.status == Status::failed) {
    warnings.push_back({"The run failed", fmt::format("The cause: {}.", run.reason)});
  } else if (run.status != Status::finished) {
    warnings.push_back({"The run has not finished",
                        fmt::format("The cause: {}. The same command resumes it.", run.reason)});
  }
  if (run.failed_members > 0) {
    warnings.push_back(
        {"Failed members",
         fmt::format("{} of {} failed. If they diverged, lower the learning rate.",
                     with_commas(run.failed_members), with_commas(run.member_count))});
  }
}

void check_overfitting(const TrialResult& trial, Warnings& warnings) {
  std::vector<HistoryRow> history = trial.history;
  std::erase_if(history, [&](const HistoryRow& row) {
    return trial.best_step > 0 && row.step > static_cast<double>(trial.best_step);
  });
  const std::vector<HistoryRow> means = smoothed(std::move(history));
  constexpr double rounding = 1e-11;  // Of float32, which validation computes in.
  if (means.empty() || means.back().validation_loss < rounding) {
    return;
  }
  const HistoryRow& last = means.back();
  const HistoryRow& best = *std::ranges::min_element(means, {}, &HistoryRow::validation_loss);
  if (last.validation_loss > 1.15 * best.validation_loss && last.train_loss < best.train_loss &&
      last.validation_loss > 1.5 * last.train_loss) {
    warnings.push_back(
        {"Overfitting",
         fmt::format("The validation loss was lowest near step {} and has since risen from {:.3g} "
                     "to {:.3g}, while the training loss fell. Stop earlier with "
                     "validation.patience, or use more rows or a smaller network.",
                     with_commas(static_cast<size_t>(best.step)), best.validation_loss,
                     last.validation_loss)});
  } else if (last.validation_loss > 5 * last.train_loss && !(trial.score("accuracy") >= 1)) {
    warnings.push_back(
        {"Overfitting",
         fmt::format("The loss is {:.3g} on the training rows but {:.3g} on the validation rows. "
                     "More rows or a smaller network would narrow the gap.",
                     last.train_loss, last.validation_loss)});
  }
}

void check_score(const Run& run, Warnings& warnings) {
  for (Finding finding : run.diagnostics.findings) {
    finding.text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(finding.text[0])));
    warnings.push_back(finding);
  }
  if (run.status == Status::finished && run.metrics().empty()) {
    warnings.push_back({"No validation",
                        "No rows were held out, so nothing here shows how the model does on new "
                        "data. Set validation.fraction."});
  } else if (run.status == Status::finished && run.score("r2") < 0.1 &&
             std::ranges::count(warnings, little_was_learnt, &Finding::heading) == 0) {
    warnings.push_back(
        {little_was_learnt,
         fmt::format("R² is {:.2f}, and always predicting the mean would give 0. Check the inputs, "
                     "the targets and the learning rate.",
                     run.score("r2"))});
  }
}

void check_near_copies(const Diagnostics& diagnostics, Warnings& warnings) {
  if (diagnostics.near_copies >= 0.25) {
    warnings.push_back(
        {"Near copies",
         fmt::format(
             "About {:.0f}% of the validation rows have a near copy among the training rows, so "
             "the scores may flatter the model on new cases. If the rows come in groups, such as "
             "sites or runs, name that column in validation.groups. For a time series, set "
             R"(validation.split = "tail".)",
             100 * diagnostics.near_copies)});
  }
}

void check_dead_units(const Diagnostics& diagnostics, Warnings& warnings) {
  std::string layers;
  for (size_t i = 0; i < diagnostics.dead_units.size(); ++i) {
    if (3 * diagnostics.dead_units[i] > diagnostics.widths[i + 1]) {
      layers += fmt::format("{}{} of {} in hidden layer {}", layers.empty() ? "" : ", ",
                            diagnostics.dead_units[i], diagnostics.widths[i + 1], i + 1);
    }
  }
  constexpr size_t least_rows = 30;  // On fewer, a live unit may well be silent.
  if (!layers.empty() && diagnostics.rows >= least_rows) {
    warnings.push_back(
        {"Dead units", fmt::format("Some units respond to none of the rows tried: {}. Lower the "
                                   "learning rate, scale the inputs, or use leaky_relu.",
                                   layers)});
  }
}

void check_communication(const Run& run, Warnings& warnings) {
  if (run.communication_share > 0.3) {
    warnings.push_back(
        {"Time lost to communication",
         fmt::format("{} of each step went to waiting for other ranks. Use fewer ranks or a larger "
                     "batch; mlptrain plan says how many are useful.",
                     percent_text(run.communication_share))});
  }
}

SettingTexts split_settings(SettingTexts settings) {
  std::erase_if(settings, [](const auto& setting) {
    const std::string& key = setting.first;
    return key != "data.targets" && (!key.starts_with("validation.") ||
                                     key.ends_with(".every_steps") || key.ends_with(".patience"));
  });
  return settings;
}

Warnings warnings_about(const Run& run) {
  Warnings warnings;
  check_ending(run, warnings);
  check_score(run, warnings);
  check_overfitting(run.members.empty() ? run : run.members.front(), warnings);
  check_near_copies(run.diagnostics, warnings);
  check_dead_units(run.diagnostics, warnings);
  check_communication(run, warnings);
  return warnings;
}

// Why these runs' scores may not be comparable.
Warnings warnings_about_comparing(std::span<const Run> runs) {
  for (const Run& run : runs) {
    if (run.data != runs.front().data ||
        split_settings(run.settings) != split_settings(runs.front().settings)) {
      return {{"Different validation rows",
               fmt::format("{} and {} differ in their data or its split, so their scores may "
                           "differ for that reason alone.",
                           runs.front().name, run.name)}};
    }
  }
  return {};
}

Markup warning_lines(const Warnings& warnings, const std::string& prefix) {
  Markup lines;
  for (const Warning& warning : warnings) {
    lines += Markup("p", {{"class", "warning"}},
                    element("b", prefix + warning.heading + ". ") + warning.text);
  }
  return lines;
}

}  // namespace

Markup warnings_section(std::span<const Run> runs) {
  Markup lines = warning_lines(warnings_about_comparing(runs), "");
  for (const Run& run : runs) {
    lines += warning_lines(warnings_about(run), runs.size() > 1 ? run.name + ": " : "");
  }
  return section("warnings", "Warnings", lines);
}

}  // namespace mlptrain::reporting
