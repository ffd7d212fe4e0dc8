#include "store/summary.hpp"

#include <fmt/format.h>

#include <cmath>

namespace mlptrain {
namespace {

auto order_of(const TrialSummary& trial) {
  const auto ordered = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
  const Standing& standing = trial.standing;
  return std::tuple(standing.status == Status::failed, !standing.has_steps,
                    SIZE_MAX - standing.rung, standing.status, standing.has_failures,
                    ordered(standing.score), ordered(standing.loss), standing.first_member,
                    trial.status == Status::failed, trial.member);
}

// In the order of their first use. The settings of `tune` differ in which keys they have.
std::vector<std::string> keys_in(std::span<const TrialSummary> ranking) {
  std::vector<std::string> keys;
  for (const TrialSummary& candidate : ranking) {
    for (const auto& choice : candidate.choices) {
      if (std::ranges::count(keys, choice.first) == 0) {
        keys.push_back(choice.first);
      }
    }
  }
  return keys;
}

std::string choice_text(const Choices& choices, const std::string& key) {
  const auto found = std::ranges::find(choices, key, &Choices::value_type::first);
  if (found == choices.end()) {
    return "";
  }
  const auto* text = found->second.as<std::string>();
  return text != nullptr ? *text : config::to_toml(found->second);
}

double loss_of(const Score& validation, Criterion criterion) {
  const bool weighs = criterion >= Criterion::weighted && !std::isnan(validation.weighted.loss);
  return weighs ? validation.weighted.loss : validation.find("loss").value_or(NAN);
}

}  // namespace

double ranking_score(const Score& validation, Criterion criterion) {
  if (criterion == Criterion::log_loss) {
    return loss_of(validation, criterion);
  }
  const bool weighs = criterion == Criterion::weighted && !std::isnan(validation.weighted.error);
  const double relative = criterion == Criterion::rmse ? NAN : validation.relative_error(weighs);
  return !std::isnan(relative) ? relative : weighs ? validation.weighted.error : validation.error();
}

Standing standing_of(const TrialSummary& trial, Criterion criterion) {
  return {trial.status,
          trial.steps > 0,
          trial.standing.rung,
          trial.status == Status::failed,
          trial.validation ? ranking_score(*trial.validation, criterion) : NAN,
          trial.validation ? loss_of(*trial.validation, criterion) : trial.train_loss,
          trial.member};
}

bool ranks_above(const TrialSummary& one, const TrialSummary& other) {
  return order_of(one) < order_of(other);
}

std::vector<TrialSummary> ranked(std::vector<TrialSummary> trials) {
  std::ranges::sort(trials, ranks_above);
  return trials;
}

std::vector<std::vector<std::string>> ranking_table(const Summary& sweep) {
  const TrialSummary& best = sweep.ranking.front();
  const std::vector<Metric> metrics = best.validation.value_or(Score{}).metrics;
  const std::vector<std::string> keys = keys_in(sweep.ranking);
  std::vector<std::vector<std::string>> rows{{"rank", "member"}};
  rows[0].insert(rows[0].end(), keys.begin(), keys.end());
  rows[0].insert(rows[0].end(), {"status", "train_loss"});
  for (const Metric& metric : metrics) {
    rows[0].push_back("validation_" + metric.name);
  }
  const bool has_weights = best.validation && !std::isnan(best.validation->weighted.loss);
  if (has_weights) {
    rows[0].insert(rows[0].end(), {"weighted_error", "weighted_loss"});
  }
  if (sweep.shows_scores) {
    rows[0].insert(rows[0].end(), {"rung", "score"});
  }
  const auto cell = [](double value) {
    return std::isnan(value) ? "" : fmt::format("{:.7g}", value);
  };

  for (const TrialSummary& member : sweep.ranking) {
    std::vector<std::string> row{std::to_string(rows.size()), std::to_string(member.member)};
    for (const std::string& key : keys) {
      row.push_back(choice_text(member.choices, key));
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
    if (sweep.shows_scores) {
      row.insert(row.end(), {std::to_string(member.standing.rung), cell(member.standing.score)});
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace mlptrain
