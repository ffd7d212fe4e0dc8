#include <fmt/format.h>
#include "report/chart.hpp"
#include "report/sections.hpp"

namespace mlptrain::reporting {
namespace {

std::vector<Point> curve_of(const Outcome& outcome, double Reading::*column) {
  std::vector<Point> points;
  points.reserve(outcome.readings.size());
  for (const Reading& reading : outcome.readings) {
    points.push_back({reading.step, reading.*column});
  }
  return points;
}

// One column of metrics.csv, with a line for each outcome.
Markup column_chart(std::span<const Outcome> outcomes, const char* title, double Reading::*column,
                    Chart::Scale scale) {
  Chart chart{title, "step", scale};
  for (const Outcome& outcome : outcomes) {
    chart.series.push_back({outcomes.size() > 1 ? outcome.name : "", Series::line,
                            chart.series.size(), curve_of(outcome, column)});
  }
  return draw(chart);
}

Markup rmse_chart(std::span<const Outcome> outcomes) {
  return column_chart(outcomes, "Validation RMSE", &Reading::validation_rmse, Chart::logarithmic);
}

Markup accuracy_and_rate_charts(std::span<const Outcome> outcomes) {
  return column_chart(outcomes, "Validation accuracy", &Reading::validation_accuracy,
                      Chart::linear) +
         column_chart(outcomes, "Learning rate", &Reading::learning_rate, Chart::from_zero);
}

}  // namespace

Markup curves_section(const Run& run) {
  if (!run.members.empty()) {
    return curves_section(run.members);
  }
  const Chart loss{"Loss",
                   "step",
                   Chart::logarithmic,
                   {{"training", Series::line, 0, curve_of(run, &Reading::train_loss)},
                    {"validation", Series::line, 1, curve_of(run, &Reading::validation_loss)}}};
  const std::span<const Outcome> alone(static_cast<const Outcome*>(&run), 1);
  return section("curves", "Training",
                 chart_grid(draw(loss) + rmse_chart(alone) + accuracy_and_rate_charts(alone)));
}

Markup curves_section(std::span<const Outcome> outcomes) {
  const std::span<const Outcome> first = outcomes.first(std::min(outcomes.size(), colour_count));
  // Where there is an RMSE, it can be compared even if the losses or the scalings differ.
  Markup validation = rmse_chart(first);
  if (validation.empty()) {
    validation =
        column_chart(first, "Validation loss", &Reading::validation_loss, Chart::logarithmic);
  }
  const Markup charts =
      column_chart(first, "Training loss", &Reading::train_loss, Chart::logarithmic) + validation +
      accuracy_and_rate_charts(first);
  const std::string heading = first.size() < outcomes.size()
                                  ? fmt::format("Training of the first {}", first.size())
                                  : "Training";
  return section("curves", heading, chart_grid(charts));
}

}  // namespace mlptrain::reporting
