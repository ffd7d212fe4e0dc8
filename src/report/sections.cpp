#include "report/sections.hpp"

#include <fmt/ranges.h>
#include <set>
#include "base/text.hpp"
#include "report/chart.hpp"

namespace mlptrain::reporting {
namespace {

std::string metric_heading(const std::string& metric) {
  return metric == "rmse" ? "RMSE" : metric == "mae" ? "MAE" : metric == "r2" ? "R²" : metric;
}

std::string metric_text(const std::string& metric, double value) {
  if (metric != "accuracy" || std::isnan(value)) {
    return figure_text(value);
  }
  // A few mistakes among many rows must not round to none.
  return value > 0.999 && value < 1 ? fmt::format("{:.6g}%", 100 * value) : percent_text(value);
}

std::string seconds_text(double seconds) {
  return seconds > 0 ? format_seconds(seconds) : figure_text(NAN);
}

std::string describe_run(const Run& run) {
  std::string text = fmt::format("Status: {}", run.status_text());
  text += run.status == Status::finished && !run.reason.empty() ? " early, as " + run.reason + "."
                                                                : ".";
  if (run.best_step > 0) {
    text += fmt::format(" The model has the weights of step {}.", with_commas(run.best_step));
  }
  if (!run.diagnostics.widths.empty()) {
    text += fmt::format(" Layers: {}.", fmt::join(run.diagnostics.widths, "–"));
  }
  if (run.ranks > 0) {
    text += fmt::format(" Batches of {} on {} of {}, with the {} back end.",
                        with_commas(run.batch_size), count_of(run.ranks, "rank"),
                        count_of(run.threads, "thread"), run.backend);
  }
  if (run.member_count > 0) {
    text +=
        run.tune
            ? " The validation scores are the blend's, and the other figures the best setting's."
        : run.is_sweep ? " The figures are those of the sweep's best member."
                       : " The validation scores are those of the whole ensemble.";
  }
  if (run.spread) {
    text +=
        " The scores are out of fold, with their deviation between the folds, and the predictions "
        "below are those of the first fold.";
  }
  return text;
}

double total_seconds(const Run& run) {
  double total = 0;
  for (const Phase& phase : run.phases) {
    total += phase.seconds > 0 ? phase.seconds : 0;
  }
  return total;
}

// `longest` seconds fill the page's width.
Markup time_bar(const Run& run, double longest) {
  Markup bar;
  Markup legend;
  for (size_t i = 0; i < run.phases.size(); ++i) {
    if (const auto& [name, seconds] = run.phases[i]; seconds > 0) {
      bar += Markup(
          "i", {{"class", colour_class(i)}, {"style", "width:" + percent_text(seconds / longest)}});
      legend += legend_entry(i, fmt::format("{}: {} ({})", name, format_seconds(seconds),
                                            percent_text(seconds / total_seconds(run))));
    }
  }
  return Markup("div", {{"class", "bar"}}, bar) + Markup("div", {{"class", "legend"}}, legend);
}

Markup trial_table(const char* noun, std::span<const TrialResult> trials) {
  const SettingTexts common = common_settings(trials);
  std::set<std::string> keys;
  std::vector<std::string> metrics;
  for (const TrialResult& trial : trials) {
    for (const auto& setting : trial.settings) {
      if (!common.contains(setting.first)) {
        keys.insert(setting.first);
      }
    }
    for (const Metric& metric : trial.metrics()) {
      if (std::find(metrics.begin(), metrics.end(), metric.name) == metrics.end()) {
        metrics.push_back(metric.name);
      }
    }
  }

  std::vector<std::string> cells{noun};
  cells.insert(cells.end(), keys.begin(), keys.end());
  std::transform(metrics.begin(), metrics.end(), std::back_inserter(cells), metric_heading);
  const bool has_rungs =
      std::ranges::any_of(trials, [](const auto& one) { return one.standing.rung > 0; });
  if (has_rungs) {
    cells.emplace_back("rung");
  }
  cells.insert(cells.end(), {"training loss", "steps", "time", "status"});
  Markup rows = table_row("th", cells);
  for (const TrialResult& trial : trials) {
    cells = {trial.name};
    for (const std::string& key : keys) {
      cells.push_back(trial.settings.contains(key) ? trial.settings.at(key) : "not set");
    }
    for (const std::string& metric : metrics) {
      cells.push_back(metric_text(metric, trial.score(metric)));
    }
    if (has_rungs) {
      cells.push_back(std::to_string(trial.standing.rung));
    }
    cells.insert(cells.end(), {figure_text(trial.train_loss), with_commas(trial.steps),
                               seconds_text(trial.seconds), trial.status_text()});
    rows += table_row("td", cells);
  }
  return table_of(rows);
}

}  // namespace

Markup overview_section(const Run& run) {
  Markup figures;
  const auto add = [&](const std::string& name, const std::string& value) {
    figures += element("div", element("dt", name) + element("dd", value));
  };
  for (const Metric& metric : run.metrics()) {
    const std::optional<double> spread = run.spread.value_or(Score{}).find(metric.name);
    add("Validation " + metric_heading(metric.name),
        metric_text(metric.name, metric.value) +
            (spread ? " ± " + (metric.name == "accuracy" ? percent_text(*spread)
                                                         : fmt::format("{:.2g}", *spread))
                    : ""));
  }
  add("Training loss", figure_text(run.train_loss));
  add("Steps", with_commas(run.steps));
  add("Time in steps", seconds_text(run.seconds));
  return element("p", describe_run(run)) + Markup("dl", {{"class", "figures"}}, figures);
}

Markup time_section(std::span<const Run> runs) {
  double longest = 0;
  for (const Run& run : runs) {
    longest = std::max(longest, total_seconds(run));
  }
  Markup bars;
  for (const Run& run : runs) {
    if (total_seconds(run) > 0) {
      const Markup caption = runs.size() > 1 ? element("figcaption", run.name) : Markup();
      bars += element("figure", caption + time_bar(run, longest));
    }
  }
  return section("time", "Where the time went", bars);
}

Markup settings_section(const char* heading, const SettingTexts& settings) {
  Markup rows;
  for (const auto& [key, value] : settings) {
    rows += table_row("td", {key, value});
  }
  return rows.empty() ? rows : element("details", element("summary", heading) + table_of(rows));
}

Markup members_section(const Run& run) {
  if (run.member_count == 0 || run.members.empty()) {
    return {};
  }
  const std::string note =
      fmt::format("{} of {}{}{}. {} has them all.", with_commas(run.members.size()),
                  run.tune ? "the settings" : count_of(run.member_count, "member"),
                  run.is_sweep ? ", best first" : "",
                  run.metrics().empty() ? "" : ", with their validation scores",
                  run.is_sweep ? "ranking.csv" : "summary.json");
  return section("ranking", run.is_sweep ? "Ranking" : "Members",
                 element("p", note) + trial_table("member", run.members));
}

Markup comparison_section(std::span<const TrialResult> trials) {
  return section("ranking", "Ranking",
                 element("p", "Best first, with the keys that differ and the validation scores.") +
                     trial_table("run", trials));
}

}  // namespace mlptrain::reporting
