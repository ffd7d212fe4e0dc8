#include <fmt/ranges.h>
#include <numeric>
#include "base/text.hpp"
#include "report/chart.hpp"
#include "report/sections.hpp"

namespace mlptrain::reporting {
namespace {

std::vector<Point> histogram_outline(const TargetFit& fit) {
  const double width = 2 * fit.largest_residual / static_cast<double>(fit.histogram.size());
  std::vector<Point> outline{{-fit.largest_residual, 0}};
  for (const size_t count : fit.histogram) {
    const double left = outline.back().x;
    outline.push_back({left, static_cast<double>(count)});
    outline.push_back({left + width, static_cast<double>(count)});
  }
  outline.push_back({outline.back().x, 0});
  return outline;
}

Markup target_charts(const TargetFit& fit) {
  Series pairs{.mark = Series::dots};
  Series residuals{.mark = Series::dots};
  Extent actual;
  Extent predicted;
  for (size_t i = 0; i < fit.actual.size(); ++i) {
    pairs.points.push_back({fit.actual[i], fit.predicted[i]});
    const double error = fit.predicted[i] - fit.actual[i];
    residuals.points.push_back(fit.spans_decades ? Point{fit.actual[i], 100 * error / fit.actual[i]}
                                                 : Point{fit.predicted[i], error});
    actual.include(fit.actual[i]);
    predicted.include(fit.predicted[i]);
  }
  const Series diagonal{.mark = Series::guide,
                        .points = {{actual.least, actual.least}, {actual.most, actual.most}}};
  const Extent across = fit.spans_decades ? actual : predicted;
  const Series level{.mark = Series::guide, .points = {{across.least, 0}, {across.most, 0}}};
  const Series counts{.mark = Series::area, .points = histogram_outline(fit)};
  const Chart::Scale scale = fit.spans_decades ? Chart::logarithmic : Chart::linear;
  const char* unit = fit.spans_decades ? "%" : "";
  return chart_grid(
      draw({"Predicted " + abridged(fit.name), "actual", scale, {pairs, diagonal}, scale}) +
      draw({fit.spans_decades ? "Residual, in % of actual" : "Residual: predicted − actual",
            fit.spans_decades ? "actual" : "predicted",
            Chart::linear,
            {residuals, level},
            scale}) +
      draw({fmt::format("Rows by residual (RMSE {}{})", figure_text(fit.rmse), unit),
            fit.spans_decades ? "residual, %" : "residual",
            Chart::from_zero,
            {counts}}));
}

Markup confusion_table(const Diagnostics& diagnostics) {
  const size_t classes = diagnostics.classes.size();
  size_t letters = 0;
  for (const std::string& label : diagnostics.classes) {
    letters += label.size();
  }
  Markup headings = element("th", "actual ↓  predicted →");
  for (const std::string& label : diagnostics.classes) {
    // Labels that would not fit side by side go in a span, which the style sheet rotates.
    headings += element("th", letters > 70 ? element("span", abridged(label)) : abridged(label));
  }
  Markup rows = element("tr", headings);
  for (size_t actual = 0; actual < classes; ++actual) {
    const auto counts = std::span(diagnostics.confusion).subspan(actual * classes, classes);
    const double total = std::max(1.0, std::accumulate(counts.begin(), counts.end(), 0.0));
    Markup cells = element("th", abridged(diagnostics.classes[actual]));
    for (size_t predicted = 0; predicted < classes; ++predicted) {
      // The square root makes small shares visible, and the factor keeps the text legible.
      const double shade = 0.6 * std::sqrt(static_cast<double>(counts[predicted]) / total);
      cells += Markup("td",
                      {{"class", predicted == actual ? "correct" : "wrong"},
                       {"style", fmt::format("--share:{:.2f}", shade)}},
                      with_commas(counts[predicted]));
    }
    rows += element("tr", cells);
  }
  return table_of(rows);
}

std::string describe_sample(const Diagnostics& diagnostics) {
  std::string text = fmt::format(
      "On {}.",
      count_of(diagnostics.rows, diagnostics.are_validation ? "validation row" : "training row"));
  if (!diagnostics.targets.empty() && diagnostics.targets.size() < diagnostics.widths.back()) {
    text += fmt::format(" Of {} targets, these {} add most to the squared error.",
                        with_commas(diagnostics.widths.back()), diagnostics.targets.size());
  }
  if (!diagnostics.dead_units.empty()) {
    text += fmt::format(" Dead units in each hidden layer: {}.",
                        fmt::join(diagnostics.dead_units, ", "));
  }
  return text;
}

}  // namespace

Markup fit_section(const Run& run) {
  const Diagnostics& diagnostics = run.diagnostics;
  if (diagnostics.rows == 0) {
    return {};
  }
  Markup content = element("p", describe_sample(diagnostics));
  if (!diagnostics.classes.empty()) {
    return section("fit", "Confusion matrix", content + confusion_table(diagnostics));
  }
  for (const TargetFit& fit : diagnostics.targets) {
    content += target_charts(fit);
  }
  return section("fit", "Predicted against actual", content);
}

}  // namespace mlptrain::reporting
