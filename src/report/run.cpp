#include "report/run.hpp"

namespace mlptrain::reporting {

std::vector<Metric> TrialResult::metrics() const {
  std::vector<Metric> all = validation.value_or(Score{}).metrics;
  std::ranges::stable_partition(all, [](const Metric& metric) { return metric.name != "loss"; });
  return all;
}

double TrialResult::score(const std::string& metric) const {
  return validation.value_or(Score{}).find(metric).value_or(NAN);
}

double TrialResult::error() const {
  const double value = validation.value_or(Score{}).error();
  return std::isnan(value) ? HUGE_VAL : value;
}

SettingTexts common_settings(std::span<const TrialResult> trials) {
  SettingTexts common = trials.front().settings;
  for (const TrialResult& trial : trials) {
    std::erase_if(common, [&](const auto& setting) {
      const auto found = trial.settings.find(setting.first);
      return found == trial.settings.end() || found->second != setting.second;
    });
  }
  return common;
}

}  // namespace mlptrain::reporting
