#include "config/describe.hpp"

#include <fmt/format.h>

#include <utility>
#include "config/like.hpp"

namespace mlptrain {
namespace {

// A key's section, which may be empty, and the rest of its name.
std::pair<std::string, std::string> split_name(const std::string& key) {
  const size_t dot = key.find('.');
  return {dot == std::string::npos ? "" : key.substr(0, dot), key.substr(dot + 1)};
}

// A key that `tune` is free to choose has no one value.
std::optional<config::Value> written(const Config& config, const config::Key& key) {
  const bool is_open =
      config.tunes() ? !config.places.contains(key.name) : follows_swept_like(config, key.name);
  return is_open ? std::nullopt : key.kind.write();
}

}  // namespace

Settings settings_of(Config config) {
  Settings settings;
  for (const config::Key& key : config::keys_of(config)) {
    if (const std::optional<config::Value> value = written(config, key)) {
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
    if (const std::optional<config::Value> value = written(config, key)) {
      const auto [its_section, word] = split_name(key.name);
      if (std::exchange(section, its_section) != its_section) {
        text += fmt::format("\n[{}]\n", section);
      }
      text += fmt::format("{} = {}\n", word, config::to_toml(*value));
    }
  }
  return text;
}

std::string describe_keys() {
  Config config;
  std::string text = "# Config keys\n\nThis page is the output of `mlptrain keys`.\n\n";
  std::string section;
  for (const config::Key& key : config::keys_of(config)) {
    const auto [its_section, word] = split_name(key.name);
    if (std::exchange(section, its_section) != its_section) {
      text += fmt::format("\n## [{}]\n\n", section);
    }
    text +=
        fmt::format("- `{}`: {}. {}: `{}`.\n  {}\n", word, key.kind.description,
                    key.has_default ? "Default" : "Optional; for example", key.sample, key.help);
  }
  return text;
}

}  // namespace mlptrain
