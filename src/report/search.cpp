// What a search has shown: which keys mattered, and how the error fell.

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "report/chart.hpp"
#include "report/sections.hpp"

namespace mlptrain::reporting {
namespace {

// A key of more numbers than this is judged by their thirds.
constexpr size_t most_levels = 4;

struct Effect {
  std::string key;
  double share = 0;  // Of the variance of the ranks, less what chance alone would explain.
  std::string best_level;
};

// The trials that had equal chances, best first: a sweep's, or those of tune's first rung.
std::vector<const TrialSummary*> comparable_trials(const Run& run) {
  std::vector<const TrialSummary*> trials;
  for (const TrialSummary& trial : run.trials) {
    if (trial.status != Status::stopped && (!run.tune || trial.standing.rung == 0)) {
      trials.push_back(&trial);
    }
  }
  std::ranges::sort(trials, [](auto* one, auto* other) { return ranks_above(*one, *other); });
  return trials;
}

double number_in(const config::Value& value) {
  const auto* whole = value.as<std::int64_t>();
  const auto* real = value.as<double>();
  return whole != nullptr ? static_cast<double>(*whole) : real != nullptr ? *real : NAN;
}

// `values` are those of the trials that have the key, best first.
std::map<std::string, std::vector<size_t>> ranks_by_level(const config::Value::List& values) {
  std::map<std::string, std::vector<size_t>> levels;
  std::vector<double> numbers;
  for (size_t rank = 0; rank < values.size(); ++rank) {
    levels[config::to_toml(values[rank])].push_back(rank);
    numbers.push_back(number_in(values[rank]));
  }
  if (levels.size() <= most_levels ||
      std::ranges::any_of(numbers, [](double x) { return std::isnan(x); })) {
    return levels;
  }
  std::ranges::sort(numbers);
  const double low = numbers[numbers.size() / 3];
  const double high = numbers[2 * numbers.size() / 3];
  levels.clear();
  for (size_t rank = 0; rank < values.size(); ++rank) {
    const double number = number_in(values[rank]);
    levels[number < low    ? "under " + figure_text(low)
           : number > high ? "over " + figure_text(high)
                           : figure_text(low) + " to " + figure_text(high)]
        .push_back(rank);
  }
  return levels;
}

// Epsilon squared of a one-way analysis of variance on the ranks.
std::optional<Effect> effect_of(const std::string& key, const config::Value::List& values) {
  const auto levels = ranks_by_level(values);
  if (levels.size() < 2 || levels.size() == values.size()) {
    return std::nullopt;
  }
  const auto count = static_cast<double>(values.size());
  Effect effect{key};
  double between = 0;
  double best = HUGE_VAL;
  for (const auto& [level, ranks] : levels) {
    const auto size = static_cast<double>(ranks.size());
    const double above = std::accumulate(ranks.begin(), ranks.end(), 0.0) / size - (count - 1) / 2;
    between += size * above * above;
    if (above * std::sqrt(size) < best) {  // One lucky trial does not make a level the best.
      best = above * std::sqrt(size);
      effect.best_level = level;
    }
  }
  const double left = 1 - between / (count * (count * count - 1) / 12);
  effect.share =
      std::max(0.0, 1 - left * (count - 1) / (count - static_cast<double>(levels.size())));
  return effect;
}

Markup effects_table(const Run& run) {
  const std::vector<const TrialSummary*> trials = comparable_trials(run);
  std::map<std::string, config::Value::List> values;
  for (const TrialSummary* trial : trials) {
    for (const auto& [key, value] : trial->choices) {
      values[key].push_back(value);
    }
  }
  std::vector<Effect> effects;
  for (const auto& [key, own] : values) {
    // Tune's steps only follow from the cost of one.
    const bool is_setting = !is_seed(key) && !(run.tune && key == "train.steps");
    if (const std::optional<Effect> effect = is_setting ? effect_of(key, own) : std::nullopt) {
      effects.push_back(*effect);
    }
  }
  std::ranges::stable_sort(effects, std::greater(), &Effect::share);
  Markup rows = table_row("th", {"key", "explains", "best at"});
  for (const Effect& effect : effects) {
    rows += table_row("td", {effect.key, percent_text(effect.share), effect.best_level});
  }
  return effects.empty()
             ? Markup()
             : element("p",
                       fmt::format("How much of the order of {} each key explains by itself. Keys "
                                   "that vary together share their credit.",
                                   count_of(trials.size(), "trial"))) +
                   table_of(rows);
}

Markup time_chart(const Run& run) {
  constexpr size_t most_dots = 2000;
  Chart chart{"Score of each trial, when it ended", "seconds", Chart::logarithmic};
  std::vector<Point> all;
  for (size_t i = 0; i < run.trials.size(); i += divide_up(run.trials.size(), most_dots)) {
    const TrialSummary& trial = run.trials[i];
    while (chart.series.size() <= std::min(trial.standing.rung, colour_count - 2)) {
      chart.series.push_back(
          {fmt::format("rung {}", chart.series.size()), Series::dots, chart.series.size()});
    }
    if (trial.ended_at > 0 && trial.standing.rung < chart.series.size()) {
      chart.series[trial.standing.rung].points.push_back({trial.ended_at, trial.standing.score});
    }
  }
  // One fold may be easier than another, so the line follows only the first.
  for (const TrialSummary& trial : run.trials) {
    if (trial.ended_at > 0 && trial.fold.value_or(0) == 0 && std::isfinite(trial.standing.score)) {
      all.push_back({trial.ended_at, trial.standing.score});
    }
  }
  std::ranges::sort(all, {}, &Point::x);
  Series best{run.trials[0].fold ? "best on the first fold" : "best so far", Series::line,
              chart.series.size()};
  for (const Point& point : all) {
    const double before = best.points.empty() ? point.y : best.points.back().y;
    best.points.insert(best.points.end(),
                       {{point.x, before}, {point.x, std::min(before, point.y)}});
  }
  if (chart.series.size() == 1) {
    chart.series[0].name = "trial";
  }
  chart.series.push_back(std::move(best));
  return chart_grid(draw(chart));
}

std::string cost_text(const ModelCost& cost) {
  return fmt::format("{} with {}, and takes {} for a row", count_of(cost.networks, "network"),
                     count_of(cost.parameters, "parameter"), format_seconds(cost.seconds_per_row));
}

}  // namespace

Markup blend_section(const Run& run) {
  if (!run.tune) {
    return {};
  }
  Markup rows = table_row("th", {"setting", "share", "networks"});
  for (const TuneSummary::Share& share : run.tune->blend) {
    rows += table_row("td", {fmt::format("member {}", share.member), percent_text(share.weight),
                             with_commas(share.networks)});
  }
  return section("blend", "The model",
                 element("p", fmt::format("model.h5 has {}. best.h5 has {}.",
                                          cost_text(run.tune->model), cost_text(run.tune->best))) +
                     table_of(rows));
}

Markup search_sections(const Run& run) {
  return run.trials.empty() ? Markup()
                            : section("effects", "What mattered", effects_table(run)) +
                                  section("progress", "Error against time", time_chart(run));
}

}  // namespace mlptrain::reporting
