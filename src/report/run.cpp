#include "report/run.hpp"

namespace mlptrain::reporting {

double Outcome::score(const std::string& metric) const {
  return validation.find(metric).value_or(NAN);
}

double Outcome::error() const {
  const double value = validation.find("rmse").value_or(1 - score("accuracy"));
  return std::isnan(value) ? HUGE_VAL : value;
}

SettingTexts common_settings(std::span<const Outcome> outcomes) {
  SettingTexts common = outcomes.front().settings;
  for (const Outcome& outcome : outcomes) {
    std::erase_if(common, [&](const auto& setting) {
      const auto found = outcome.settings.find(setting.first);
      return found == outcome.settings.end() || found->second != setting.second;
    });
  }
  return common;
}

}  // namespace mlptrain::reporting
