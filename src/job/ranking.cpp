#include "job/ranking.hpp"

#include <fmt/format.h>

#include <cmath>

namespace mlptrain {
namespace {

auto standing(const Summary& member) {
  const Score score = member.validation.value_or(Score{});
  const auto ordered = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
  const double error = score.find("rmse").value_or(1 - score.find("accuracy").value_or(-HUGE_VAL));
  return std::tuple(member.status, member.steps == 0, ordered(error),
                    ordered(score.find("loss").value_or(member.train_loss)));
}

}  // namespace

bool ranks_above(const Summary& one, const Summary& other) {
  return standing(one) < standing(other);
}

std::vector<std::vector<std::string>> ranking_table(const Summary& sweep) {
  const Summary& best = sweep.members[sweep.ranking.front()];
  const std::vector<Metric> metrics = best.validation.value_or(Score{}).metrics;
  std::vector<std::vector<std::string>> rows{{"rank", "member"}};
  for (const auto& choice : best.choices) {
    rows[0].push_back(choice.first);
  }
  rows[0].insert(rows[0].end(), {"status", "train_loss"});
  for (const Metric& metric : metrics) {
    rows[0].push_back("validation_" + metric.name);
  }

  for (const size_t index : sweep.ranking) {
    const Summary& member = sweep.members[index];
    std::vector<std::string> row{std::to_string(rows.size()), std::to_string(index)};
    for (const auto& choice : member.choices) {
      const auto* text = choice.second.as<std::string>();
      row.push_back(text != nullptr ? *text : config::to_toml(choice.second));
    }
    row.emplace_back(status_name(member.status));
    row.push_back(member.status == Status::failed || member.steps == 0
                      ? ""
                      : fmt::format("{:.7g}", member.train_loss));
    for (const Metric& metric : metrics) {
      const std::optional<double> value = member.validation.value_or(Score{}).find(metric.name);
      row.push_back(value ? fmt::format("{:.7g}", *value) : "");
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace mlptrain
