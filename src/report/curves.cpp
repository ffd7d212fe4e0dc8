#include <fmt/format.h>
#include "report/chart.hpp"
#include "report/sections.hpp"

namespace mlptrain::reporting {
namespace {

std::vector<Point> curve_of(const TrialResult& trial, double HistoryRow::*column) {
  std::vector<Point> points;
  points.reserve(trial.history.size());
  for (const HistoryRow& row : trial.history) {
    points.push_back({row.step, row.*column});
  }
  return points;
}

// One column of metrics.csv, with a line for each trial.
Markup column_chart(std::span<const TrialResult> trials, const char* title,
                    double HistoryRow::*column, Chart::Scale scale) {
  Chart chart{title, "step", scale};
  for (const TrialResult& trial : trials) {
    chart.series.push_back({trials.size() > 1 ? trial.name : "", Series::line, chart.series.size(),
                            curve_of(trial, column)});
  }
  return draw(chart);
}

Markup rmse_chart(std::span<const TrialResult> trials) {
  return column_chart(trials, "Validation RMSE", &HistoryRow::validation_rmse, Chart::logarithmic);
}

Markup accuracy_and_rate_charts(std::span<const TrialResult> trials) {
  return column_chart(trials, "Validation accuracy", &HistoryRow::validation_accuracy,
                      Chart::linear) +
         column_chart(trials, "Learning rate", &HistoryRow::learning_rate, Chart::from_zero);
}

}  // namespace

Markup curves_section(const Run& run) {
  if (!run.members.empty()) {
    return curves_section(run.members);
  }
  const Chart loss{"Loss",
                   "step",
                   Chart::logarithmic,
                   {{"training", Series::line, 0, curve_of(run, &HistoryRow::train_loss)},
                    {"validation", Series::line, 1, curve_of(run, &HistoryRow::validation_loss)}}};
  const std::span<const TrialResult> alone(static_cast<const TrialResult*>(&run), 1);
  return section("curves", "Training",
                 chart_grid(draw(loss) + rmse_chart(alone) + accuracy_and_rate_charts(alone)));
}

Markup curves_section(std::span<const TrialResult> trials) {
  const std::span<const TrialResult> first = trials.first(std::min(trials.size(), colour_count));
  // Where there is an RMSE, it can be compared even if the losses or the scalings differ.
  Markup validation = rmse_chart(first);
  if (validation.empty()) {
    validation =
        column_chart(first, "Validation loss", &HistoryRow::validation_loss, Chart::logarithmic);
  }
  const Markup charts =
      column_chart(first, "Training loss", &HistoryRow::train_loss, Chart::logarithmic) +
      validation + accuracy_and_rate_charts(first);
  const std::string heading = first.size() < trials.size()
                                  ? fmt::format("Training of the first {}", first.size())
                                  : "Training";
  return section("curves", heading, chart_grid(charts));
}

}  // namespace mlptrain::reporting
