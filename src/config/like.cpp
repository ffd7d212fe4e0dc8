#include "config/like.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "config/keys.hpp"
#include "config/sweep.hpp"

namespace mlptrain {
namespace {

struct ToolDefaults {
  std::string_view key;
  /// For Keras, PyTorch, scikit-learn and MATLAB. Null stands for our own default.
  std::array<const char*, 4> values;
};

// clang-format off
constexpr std::array<ToolDefaults, 12> tool_defaults{{
    {"data.scale",           {"'none'",   "'none'",   "'none'",     "'none'"}},
    {"validation.fraction",  {"0",        "0",        "0",          "0"}},
    {"model.init",           {"'glorot'", "'fan_in'", "'glorot'",   "'glorot'"}},
    {"model.random_biases",  {nullptr,    "true",     "true",       nullptr}},
    {"train.reduction",      {nullptr,    nullptr,    "'half_sum'", "'half_sum'"}},
    {"train.batch_size",     {"32",       nullptr,    "200",        "128"}},
    {"train.shuffle",        {nullptr,    "'never'",  nullptr,      "'once'"}},
    {"train.drop_last",      {nullptr,    nullptr,    nullptr,      "true"}},
    {"optimizer.epsilon",    {"1e-7",     nullptr,    nullptr,      nullptr}},
    {"optimizer.formula",    {"'keras'",  nullptr,    "'keras'",    "'keras'"}},
    {"optimizer.l2",         {nullptr,    nullptr,    "1e-4",       "1e-4"}},
    {"optimizer.l2_per_row", {nullptr,    nullptr,    "true",       nullptr}},
}};
// clang-format on

// Null unless `like` decides the key.
const ToolDefaults* defaults_for(const Config& config, const std::string& key) {
  const auto* found = std::ranges::find(tool_defaults, key, &ToolDefaults::key);
  const bool is_given = config.places.contains(key) ||
                        (key == "validation.fraction" && !config.validation.files.empty());
  return found == tool_defaults.end() || is_given ? nullptr : found;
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
      key.kind.read(
          config::parse_value(value != nullptr ? value : key.sample).value_or(config::Value{}), {});
    }
  }
}

bool follows_like(const Config& config, const std::string& key) {
  return defaults_for(config, key) != nullptr;
}

bool follows_swept_like(const Config& config, const std::string& key) {
  return is_swept(config, "like") && follows_like(config, key);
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
