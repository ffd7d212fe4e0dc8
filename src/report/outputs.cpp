#include <fmt/ranges.h>

#include "base/text.hpp"
#include "report/chart.hpp"
#include "report/sections.hpp"

namespace mlptrain::reporting {
namespace {

constexpr size_t open_rows = 12;
constexpr size_t most_rows = 500;
constexpr size_t most_worst_rows = 10;
constexpr size_t open_outputs = 4;

std::string relative_text(double share) {
  return std::isfinite(share) ? format_share(share) : figure_text(share);
}

Markup folded(const Markup& caption, const Markup& content) {
  return {"details", {{"class", "more"}}, element("summary", caption) + content};
}

Markup error_table(const char* noun, std::span<const OutputErrors> listed) {
  Markup rows = table_row(
      "th", {noun, "RMSE", "MAE", "R²", "largest error", "median relative", "largest relative"});
  for (const OutputErrors& one : listed) {
    rows +=
        table_row("td", {one.name, figure_text(one.rmse), figure_text(one.mae), figure_text(one.r2),
                         figure_text(one.max_error), relative_text(one.median_relative_error),
                         relative_text(one.max_relative_error)});
  }
  return table_of(rows);
}

// A constant target has no R², and comes last.
std::vector<OutputErrors> worst_first(std::vector<OutputErrors> all) {
  std::ranges::stable_sort(all, {},
                           [](const OutputErrors& one) { return std::isnan(one.r2) ? 2 : one.r2; });
  return all;
}

Markup error_tables(const char* noun, const std::vector<OutputErrors>& all) {
  if (all.size() <= open_rows) {
    return all.empty() ? Markup() : error_table(noun, all);
  }
  const std::span some = std::span(all).first(std::min(all.size(), most_rows));
  return element("p", fmt::format("Of {}, these have the lowest R².", count_of(all.size(), noun))) +
         error_table(noun, std::span<const OutputErrors>(worst_first(all)).first(open_rows)) +
         folded(some.size() < all.size() ? fmt::format("The first {}", some.size()) : "All of them",
                error_table(noun, some));
}

// The outputs take turns, so that each of the poorest shows its very worst.
Markup worst_rows_table(const std::vector<OutputErrors>& all) {
  const std::vector<OutputErrors> outputs = worst_first(all);
  std::map<std::pair<size_t, size_t>, WorstRow> chosen;
  for (size_t turn = 0; turn < most_worst_rows; ++turn) {
    for (size_t o = 0; o < outputs.size() && chosen.size() < most_worst_rows; ++o) {
      if (turn < outputs[o].worst_rows.size()) {
        chosen[{o, turn}] = outputs[o].worst_rows[turn];
      }
    }
  }
  Markup rows = table_row("th", {"output", "row", "actual", "predicted", "error", "relative"});
  for (const auto& [place, row] : chosen) {
    const double error = row.predicted - row.actual;
    rows +=
        table_row("td", {outputs[place.first].name, with_commas(row.row),
                         fmt::format("{:.6g}", row.actual), fmt::format("{:.6g}", row.predicted),
                         figure_text(error), relative_text(error / std::abs(row.actual))});
  }
  return chosen.empty()
             ? Markup()
             : element("p",
                       "The worst rows, which count from 1 among the samples of their files.") +
                   table_of(rows);
}

Markup dependence_charts(const OutputDependences& output) {
  Markup charts;
  for (const Dependence& dependence : output.leaders) {
    Series curve;
    for (size_t i = 0; i < dependence.inputs.size(); ++i) {
      curve.points.push_back({dependence.inputs[i], dependence.outputs[i]});
    }
    charts +=
        draw({fmt::format("{} by {}", abridged(output.name, 40), abridged(dependence.input, 40)),
              abridged(dependence.input, 40),
              output.spans_decades ? Chart::logarithmic : Chart::linear,
              {curve},
              dependence.spans_decades ? Chart::logarithmic : Chart::linear});
  }
  return chart_grid(charts);
}

std::string describe_leaders(const OutputDependences& output) {
  std::vector<std::string> parts;
  for (const Dependence& dependence : output.leaders) {
    parts.push_back(
        fmt::format("{} {:.0f}%", abridged(dependence.input, 40), 100 * dependence.importance));
  }
  return fmt::format("{}: {}", abridged(output.name, 40),
                     parts.empty() ? "no input moves it" : fmt::to_string(fmt::join(parts, ", ")));
}

}  // namespace

Markup errors_section(const Run& run) {
  const Score score = run.validation.value_or(Score{});
  if (score.errors.empty()) {
    return {};
  }
  const std::string note = fmt::format("On {}, in the units of the data.",
                                       count_of(score.errors[0].rows, "validation row"));
  return section("errors", "Errors of each output",
                 element("p", note) + error_tables("output", score.errors) +
                     error_tables("derivative", score.derivative_errors) +
                     worst_rows_table(score.errors));
}

Markup units_section(const Run& run) {
  const auto& units = run.diagnostics.units;
  Markup rows = table_row("th", {"column", "unit"});
  size_t listed = 0;
  for (const auto& [column, unit] : units) {
    rows += ++listed <= most_rows ? table_row("td", {column, unit}) : Markup();
  }
  return units.empty() ? Markup() : section("units", "Units", table_of(rows));
}

Markup inputs_section(const Run& run) {
  const std::vector<OutputDependences>& outputs = run.diagnostics.dependences;
  if (outputs.empty()) {
    return {};
  }
  Markup content = element(
      "p",
      "An input's figure is the share of the output's variance that it has a part in. Its curve is "
      "the "
      "mean prediction for some rows, with that input moved through its range. Where inputs are "
      "correlated, both include combinations that the data lacks." +
          (outputs.size() < run.diagnostics.widths.back()
               ? fmt::format(" These are {} of the {}.", outputs.size(),
                             count_of(run.diagnostics.widths.back(), "output"))
               : ""));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string caption = describe_leaders(outputs[i]);
    content += i < open_outputs ? element("h3", caption) + dependence_charts(outputs[i])
                                : folded(caption, dependence_charts(outputs[i]));
  }
  return section("inputs", "Inputs that matter most", content);
}

}  // namespace mlptrain::reporting
