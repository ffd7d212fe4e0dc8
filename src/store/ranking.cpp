#include "store/summary.hpp"

#include <fmt/format.h>

#include <cmath>

namespace mlptrain {
namespace {

auto standing(const TrialSummary& trial, Criterion criterion) {
  const Score score = trial.validation.value_or(Score{});
  double error = score.error();
  double loss = score.find("loss").value_or(trial.train_loss);
  if (criterion != Criterion::plain && !std::isnan(score.weighted.loss)) {
    loss = score.weighted.loss;
    error = criterion == Criterion::weighted_error ? score.weighted.error : loss;
  }
  const auto ordered = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
  return std::tuple(trial.status, trial.steps == 0, ordered(error), ordered(loss), trial.member);
}

}  // namespace

bool ranks_above(const TrialSummary& one, const TrialSummary& other, Criterion criterion) {
  return standing(one, criterion) < standing(other, criterion);
}

std::vector<TrialSummary> ranked(std::vector<TrialSummary> trials, Criterion criterion) {
  std::ranges::sort(trials, [&](const TrialSummary& one, const TrialSummary& other) {
    return ranks_above(one, other, criterion);
  });
  return trials;
}

std::vector<std::vector<std::string>> ranking_table(const Summary& sweep) {
  const TrialSummary& best = sweep.ranking.front();
  const std::vector<Metric> metrics = best.validation.value_or(Score{}).metrics;
  std::vector<std::vector<std::string>> rows{{"rank", "member"}};
  for (const auto& choice : best.choices) {
    rows[0].push_back(choice.first);
  }
  rows[0].insert(rows[0].end(), {"status", "train_loss"});
  for (const Metric& metric : metrics) {
    rows[0].push_back("validation_" + metric.name);
  }
  const bool has_weights = best.validation && !std::isnan(best.validation->weighted.loss);
  if (has_weights) {
    rows[0].insert(rows[0].end(), {"weighted_error", "weighted_loss"});
  }
  const auto cell = [](double value) {
    return std::isnan(value) ? "" : fmt::format("{:.7g}", value);
  };

  for (const TrialSummary& member : sweep.ranking) {
    std::vector<std::string> row{std::to_string(rows.size()), std::to_string(member.member)};
    for (const auto& choice : member.choices) {
      const auto* text = choice.second.as<std::string>();
      row.push_back(text != nullptr ? *text : config::to_toml(choice.second));
    }
    row.emplace_back(status_name(member.status));
    row.push_back(
        cell(member.status == Status::failed || member.steps == 0 ? NAN : member.train_loss));
    const Score score = member.validation.value_or(Score{});
    for (const Metric& metric : metrics) {
      row.push_back(cell(score.find(metric.name).value_or(NAN)));
    }
    if (has_weights) {
      row.insert(row.end(), {cell(score.weighted.error), cell(score.weighted.loss)});
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace mlptrain
