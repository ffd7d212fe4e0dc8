#include "config/like.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "config/keys.hpp"
#include "config/sweep.hpp"

namespace mlptrain {
namespace {

struct ToolDefaults {
  std::string_view key;
  /// For Keras, PyTorch, scikit-learn, MATLAB's trainNetwork and its fitnet. Null stands for our
  /// own default.
  std::array<const char*, 5> values;

  [[nodiscard]] bool is_only_for_fitnet() const {
    return std::ranges::count(values, nullptr) == 4 && values.back() != nullptr;
  }
};

constexpr ToolDefaults for_fitnet(std::string_view key, const char* value) {
  return {key, {nullptr, nullptr, nullptr, nullptr, value}};
}

// clang-format off
constexpr std::array<ToolDefaults, 21> tool_defaults{{
    {"data.scale",           {"'none'",   "'none'",   "'none'",     "'none'",     "'symmetric'"}},
    {"validation.fraction",  {"0",        "0",        "0",          "0",          "0.15"}},
    {"model.init",           {"'glorot'", "'fan_in'", "'glorot'",   "'glorot'"}},
    {"model.random_biases",  {nullptr,    "true",     "true",       nullptr,      "true"}},
    {"train.reduction",      {nullptr,    nullptr,    "'half_sum'", "'half_sum'"}},
    {"train.batch_size",     {"32",       nullptr,    "200",        "128"}},
    {"train.shuffle",        {nullptr,    "'never'",  nullptr,      "'once'"}},
    {"train.drop_last",      {nullptr,    nullptr,    nullptr,      "true"}},
    {"optimizer.epsilon",    {"1e-7",     nullptr,    nullptr,      nullptr}},
    {"optimizer.formula",    {"'keras'",  nullptr,    "'keras'",    "'keras'"}},
    {"optimizer.l2",         {nullptr,    nullptr,    "1e-4",       "1e-4"}},
    {"optimizer.l2_per_row", {nullptr,    nullptr,    "true",       nullptr}},
    for_fitnet("validation.every_steps", "1"),
    for_fitnet("validation.patience", "6"),
    for_fitnet("model.hidden", "[10]"),
    for_fitnet("model.activation", "'tanh'"),
    for_fitnet("train.steps", "1000"),
    for_fitnet("optimizer.name", "'lm'"),
    for_fitnet("optimizer.damping_decrease", "0.1"),
    for_fitnet("optimizer.damping_increase", "10"),
    for_fitnet("optimizer.geodesic", "false"),
}};
// clang-format on

bool involves_fitnet(const Config& config) {
  const auto axis = std::ranges::find(config.sweep.axes, "like", &Axis::key);
  const config::Value fitnet{std::string("fitnet")};
  return config.like == Like::fitnet ||
         (axis != config.sweep.axes.end() && std::ranges::count(axis->values, fitnet) > 0);
}

// Whether the config has settled this key, by itself or by another.
bool is_settled(const Config& config, const std::string& key) {
  const bool has_own_rows = !config.validation.files.empty();
  return config.places.contains(key) || (key == "validation.fraction" && has_own_rows) ||
         (key == "validation.patience" && !has_own_rows && config.validation.fraction == 0 &&
          config.places.contains("validation.fraction")) ||
         (key == "train.steps" && config.train.epochs > 0);
}

// Null unless `like` decides the key.
const ToolDefaults* defaults_for(const Config& config, const std::string& key) {
  const auto* found = std::ranges::find(tool_defaults, key, &ToolDefaults::key);
  return found == tool_defaults.end() || is_settled(config, key) ||
                 (found->is_only_for_fitnet() && !involves_fitnet(config))
             ? nullptr
             : found;
}

const char* tools_value(const Config& config, const ToolDefaults& defaults) {
  return config.like == Like::none ? nullptr
                                   : defaults.values.at(static_cast<size_t>(config.like) - 1);
}

}  // namespace

void apply_like(Config& config) {
  for (const config::Key& key : config::keys_of(config)) {
    if (const ToolDefaults* defaults = defaults_for(config, key.name)) {
      const char* value = tools_value(config, *defaults);
      if (value != nullptr || key.has_default) {
        key.kind.read(
            config::parse_value(value != nullptr ? value : key.sample).value_or(config::Value{}),
            {});
      } else {
        (key.name == "validation.patience" ? config.validation.patience
                                           : config.validation.every_steps) = 0;
      }
    }
  }
}

bool follows_like(const Config& config, const std::string& key) {
  return defaults_for(config, key) != nullptr;
}

bool follows_swept_like(const Config& config, const std::string& key) {
  return is_swept(config, "like") && follows_like(config, key);
}

bool is_given(const Config& config, const std::string& key) {
  const ToolDefaults* defaults = defaults_for(config, key);
  return config.places.contains(key) || (key == "train.steps" && config.train.epochs > 0) ||
         (defaults != nullptr && tools_value(config, *defaults) != nullptr);
}

std::vector<std::string> changes_by_like(Config config) {
  std::vector<std::string> changes;
  for (const config::Key& key : config::keys_of(config)) {
    const ToolDefaults* defaults = defaults_for(config, key.name);
    if (defaults != nullptr && tools_value(config, *defaults) != nullptr) {
      changes.push_back(fmt::format("{} = {}", key.name,
                                    config::to_toml(key.kind.write().value_or(config::Value{}))));
    }
  }
  return changes;
}

}  // namespace mlptrain
