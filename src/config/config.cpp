#include "config/config.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

#include "base/text.hpp"
#include "config/keys.hpp"
#include "config/like.hpp"
#include "config/sweep.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;
using config::Key;
using config::Value;

// Pairs of which a config gives one. An override of either replaces the other.
constexpr std::array<std::pair<const char*, const char*>, 6> rivals{{
    {"train.steps", "train.epochs"},
    {"data.file", "data.builtin"},
    {"data.targets_file", "data.builtin"},
    {"validation.fraction", "validation.file"},
    {"validation.fraction", "validation.targets_file"},
    {"validation.folds", "validation.file"},
}};

// Deeper than any dense network that trains, and shallow enough that no size overflows.
constexpr size_t most_layers = 10'000;

struct Given {
  std::vector<Value> readings;  // The first that suits the key counts.
  std::string place;
  fs::path folder;
  size_t order;
};

using GivenKeys = std::map<std::string, Given>;

std::string last_word(const std::string& key) {
  return key.substr(key.rfind('.') + 1);
}

std::string advice_for_unknown(const std::string& name, const std::vector<Key>& keys) {
  std::vector<std::string> names;
  std::vector<std::string> same_word;
  for (const Key& key : keys) {
    names.push_back(key.name);
    if (last_word(key.name) == last_word(name)) {
      same_word.push_back(key.name);
    }
  }
  std::string hint = suggestion(name, same_word.empty() ? names : same_word);
  if (hint.empty() && !same_word.empty()) {
    hint = fmt::format("Did you mean {}? ", quote(same_word.front()));
  }
  for (size_t i = 0; hint.empty() && i < names.size(); ++i) {  // Its section may be missing too.
    if (!suggestion(last_word(name), std::array{last_word(names[i])}).empty()) {
      hint = fmt::format("Did you mean {}? ", quote(names[i]));
    }
  }
  return hint + "`mlptrain keys` lists them all.";
}

// The key that a name sets or sweeps.
std::string key_of(const std::string& name) {
  return is_axis_name(name) ? axis_named(name).key : name;
}

void require_known(const std::string& name, const std::string& place,
                   const std::vector<Key>& keys) {
  const std::string key = key_of(name);
  if (std::ranges::find(keys, key, &Key::name) == keys.end()) {
    throw InputError(place, fmt::format("there is no key {}", quote(key)),
                     advice_for_unknown(key, keys));
  }
}

void erase_rivals(const std::string& name, GivenKeys& given) {
  for (const auto& [one, other] : rivals) {
    if (name == one || name == other) {
      given.erase(name == one ? other : one);
    }
  }
}

// A shell eats quotes, so a value may also be a bare text, or a bare list.
std::vector<Value> readings_of(const std::string& text) {
  std::vector<Value> readings;
  if (const std::optional<Value> value = config::parse_value(text)) {
    readings.push_back(*value);
  }
  if (text.starts_with('[') && text.ends_with(']')) {
    Value::List words;
    for (size_t at = 1; at < text.size();) {
      const size_t end = std::min(text.find(',', at), text.size() - 1);
      words.push_back({std::string(trim(std::string_view(text).substr(at, end - at)))});
      at = end + 1;
    }
    readings.push_back({words});
  } else if (readings.empty() || readings.front().as<std::string>() == nullptr) {
    readings.push_back({text});
    readings.push_back(config::parse_value(fmt::format("[{}]", text)).value_or(Value{}));
  }
  return readings;
}

void override_key(const std::string& name, std::vector<Value> readings,
                  const std::vector<Key>& keys, GivenKeys& given) {
  require_known(name, "--set", keys);
  given.erase(name);
  // An override of a key, or of its sweep, replaces any sweep of it.
  std::erase_if(given, [&](const auto& entry) {
    return is_axis_name(entry.first) && key_of(entry.first) == key_of(name);
  });
  if (!readings.empty()) {
    erase_rivals(name, given);
    given[name] = {std::move(readings), "--set", fs::current_path(), SIZE_MAX};
  }
}

// Sets the entry at this dotted path, or removes it if there is no text.
void override_entry(Value& table, const std::string& path, size_t depth, const std::string& text) {
  if (table.as<Value::Table>() == nullptr) {
    table = {Value::Table()};
  }
  auto& entries = std::get<Value::Table>(table.content);
  if (const size_t dot = path.find('.'); depth > 1 && dot != std::string::npos) {
    override_entry(entries[path.substr(0, dot)], path.substr(dot + 1), depth - 1, text);
  } else if (text.empty()) {
    entries.erase(path);
  } else {
    entries[path] = readings_of(text).front();
  }
}

void apply_override(const std::string& assignment, const std::vector<Key>& keys, GivenKeys& given) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError("--set", fmt::format("{} has no value", quote(assignment)),
                     "Write it like --set train.steps=5000.");
  }
  std::string name(trim(std::string_view(assignment).substr(0, equals)));
  std::erase(name, '"');  // A config has the key of an axis in quotes.
  const std::string text(trim(std::string_view(assignment).substr(equals + 1)));
  for (const std::string key : config::table_keys) {
    if (name.starts_with(key + '.')) {
      Value table = given.contains(key) ? given[key].readings.front() : Value{};
      override_entry(table, name.substr(key.size() + 1), key == "data.derivatives" ? 2 : 1, text);
      override_key(key, {table}, keys, given);
      return;
    }
  }
  if (is_axis_name(name) && text.starts_with('{')) {  // A range.
    const std::string document = name + '=' + text;
    for (const config::Entry& entry : config::parse_document(document, "--set")) {
      override_key(entry.key, {entry.value}, keys, given);
    }
  } else {
    override_key(name, text.empty() ? std::vector<Value>() : readings_of(text), keys, given);
  }
}

void read_given(const Key& key, const Given& given) {
  for (const Value& reading : given.readings) {
    if (key.kind.read(reading, given.folder)) {
      return;
    }
  }
  const std::string text = config::to_toml(given.readings.front());
  throw InputError(given.place,
                   fmt::format("{} is {}, but it must be {}", key.name,
                               text.size() <= 80 ? text : quote(text), key.kind.description),
                   fmt::format("For example: {} = {}", last_word(key.name), key.sample));
}

// Checks each value, and keeps it as its key would write it, so that a path becomes absolute.
Axis read_axis(const std::string& name, const Given& given) {
  Axis axis = axis_named(name);
  const auto is_list = [](const Value& reading) { return reading.as<Value::List>() != nullptr; };
  const auto list = std::find_if(given.readings.begin(), given.readings.end(), is_list);
  if (list == given.readings.end() || list->as<Value::List>()->empty()) {
    throw InputError(given.place, fmt::format("{} must be a list of one or more values", name),
                     R"(For example: "optimizer.learning_rate" = [1e-3, 3e-3])");
  }
  Config scratch;
  const std::vector<Key> keys = config::keys_of(scratch);
  const Key& key = *std::ranges::find(keys, axis.key, &Key::name);
  for (const Value& value : *list->as<Value::List>()) {
    read_given(key, {{value}, given.place, given.folder, given.order});
    axis.values.push_back(key.kind.write().value_or(value));
  }
  return axis;
}

// A swept key then counts as given, with its first value.
std::vector<Axis> take_axes(GivenKeys& given, Config& config) {
  std::vector<Axis> axes;
  std::set<std::string> swept;
  for (const auto& [name, entry] : GivenKeys(given)) {
    if (is_axis_name(name)) {
      const Axis& axis = axes.emplace_back(read_axis(name, entry));
      if (!swept.insert(axis.key).second) {
        throw InputError(entry.place, fmt::format("{} is swept twice", axis.key),
                         "Keep only one of the two.");
      }
      erase_rivals(axis.key, given);
      given[axis.key] = {{axis.values.front()}, entry.place, entry.folder, entry.order};
      config.places[name] = entry.place;
    }
  }
  return axes;
}

void check_together(Config& config, const GivenKeys& given) {
  for (const auto& [one, other] : rivals) {
    const bool harmless =
        one == std::string("validation.fraction") && config.validation.fraction == 0;
    if (given.contains(one) && given.contains(other) && !harmless) {
      throw SettingError(given.at(one).order > given.at(other).order ? one : other,
                         fmt::format("{} and {} are both set", one, other), "Remove one of them.");
    }
  }
  if (config.data.files.empty() && config.data.builtin == Builtin::none) {
    throw SettingError("data.file", "the config names no data",
                       R"(Under [data], add file = "data.csv" or builtin = "borehole".)");
  }
  if (config.validation.files.empty() && !config.validation.targets_files.empty()) {
    throw SettingError("validation.targets_file", "there is no validation.file for these targets",
                       "Add it, or remove this key.");
  }
  if (config.data.bins > 0 && config.data.pca > 0) {
    throw SettingError("data.bins", "data.bins and data.pca are both set", "Remove one of them.");
  }
  if (config.model.hidden.size() > most_layers) {
    throw SettingError("model.hidden",
                       count_of(config.model.hidden.size(), "layer") + " are too many",
                       fmt::format("Use at most {}.", with_commas(most_layers)));
  }
}

// A default does not apply where its rival is set.
void clear_unused_defaults(Config& config) {
  config.train.steps = config.train.epochs > 0 ? 0 : config.train.steps;
  config.data.rows = config.data.builtin == Builtin::none ? 0 : config.data.rows;
  config.validation.fraction = config.validation.files.empty() ? config.validation.fraction : 0;
}

}  // namespace

std::string Config::locate(const SettingError& error) const {
  const auto place = places.find(error.key());
  return fmt::format("{}: {}", place == places.end() ? file : place->second, error.what());
}

Config default_config(const std::vector<std::string>& overrides) {
  return parse_config("data.builtin = 'borehole'", "", overrides, "/");
}

fs::path folder_of(const fs::path& file) {
  return fs::weakly_canonical(fs::absolute(file).parent_path());
}

Config parse_config(const std::string& text, const fs::path& file,
                    const std::vector<std::string>& overrides, fs::path folder, bool must_tune) {
  Config config;
  config.file = file;
  const std::vector<Key> keys = config::keys_of(config);
  folder = folder.empty() ? folder_of(file) : folder;

  GivenKeys given;
  for (const config::Entry& entry : config::parse_document(text, config.file)) {
    const std::string place = fmt::format("{}:{}", config.file, entry.line);
    require_known(entry.key, place, keys);
    given[entry.key] = {{entry.value}, place, folder, entry.line};
  }
  for (const std::string& assignment : overrides) {
    apply_override(assignment, keys, given);
  }

  config.sweep.axes = take_axes(given, config);
  for (const Key& key : keys) {
    if (const auto found = given.find(key.name); found != given.end()) {
      read_given(key, found->second);
      config.places[key.name] = found->second.place;
    } else if (key.has_default) {
      read_given(key, {{config::parse_value(key.sample).value_or(Value{})}, "the default", {}, 0});
    }
  }
  if (must_tune && !config.tunes()) {
    config.tune.trials = config.sweep.samples > 0 ? std::min(config.sweep.samples, most_tuned) : 20;
    config.places["tune.trials"] = config.file;
  }
  apply_like(config);
  try {
    check_together(config, given);
    check_sweep(config);
  } catch (const SettingError& error) {
    throw InputError(config.locate(error));
  }
  clear_unused_defaults(config);
  return config;
}

}  // namespace mlptrain
