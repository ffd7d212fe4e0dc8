#include "config/describe.hpp"

#include <fmt/format.h>

#include <utility>
#include "config/like.hpp"

namespace mlptrain {
namespace {

struct Name {
  std::string section;
  std::string word;
};

Name split_name(const std::string& key) {
  const size_t dot = key.find('.');
  return dot == std::string::npos ? Name{"", key} : Name{key.substr(0, dot), key.substr(dot + 1)};
}

}  // namespace

Settings settings_of(Config config) {
  Settings settings;
  for (const config::Key& key : config::keys_of(config)) {
    if (const std::optional<config::Value> value = key.kind.write();
        value && !follows_swept_like(config, key.name)) {
      settings[key.name] = *value;
    }
  }
  return settings;
}

std::optional<config::Value> value_of(const Settings& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() ? std::nullopt : std::optional(found->second);
}

std::string write_config(Config config) {
  std::string text;
  std::string section;
  for (const config::Key& key : config::keys_of(config)) {
    const Name name = split_name(key.name);
    if (std::exchange(section, name.section) != name.section) {
      text += fmt::format("\n[{}]\n", section);
    }
    if (const std::optional<config::Value> value = key.kind.write();
        value && !follows_swept_like(config, key.name)) {
      text += fmt::format("{} = {}\n", name.word, config::to_toml(*value));
    }
  }
  return text;
}

std::string describe_keys() {
  Config config;
  std::string text = "# Config keys\n\nThis page is the output of `mlptrain keys`.\n\n";
  std::string section;
  for (const config::Key& key : config::keys_of(config)) {
    const Name name = split_name(key.name);
    if (std::exchange(section, name.section) != name.section) {
      text += fmt::format("\n## [{}]\n\n", section);
    }
    text +=
        fmt::format("- `{}`: {}. {}: `{}`.\n  {}\n", name.word, key.kind.description,
                    key.has_default ? "Default" : "Optional; for example", key.sample, key.help);
  }
  return text;
}

}  // namespace mlptrain
