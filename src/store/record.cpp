#include "store/record.hpp"

#include "base/regex.hpp"
#include "config/like.hpp"
#include "config/sweep.hpp"
#include "formats/model_file.hpp"
#include "formats/text/lines.hpp"
#include "store/json.hpp"

namespace mlptrain {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PinnedSettings, batch_size, schedule_steps, report_every,
                                   tile_rows, weighs_validation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fingerprint, rows, columns, validation_rows, window, checksum,
                                   parent_checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Search, trials, folds, work, is_smooth, shared, candidates)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, requested, resolved, data, ranks, pins)

namespace {

using config::OnResume;
using config::Value;

// JSON holds only UTF-8, and a path may be any bytes.
void make_utf8(Value& value) {
  if (auto* text = std::get_if<std::string>(&value.content)) {
    *text = as_utf8(*text);
  } else if (auto* list = std::get_if<Value::List>(&value.content)) {
    std::ranges::for_each(*list, make_utf8);
  } else if (auto* table = std::get_if<Value::Table>(&value.content)) {
    for (auto& [name, inner] : std::exchange(*table, {})) {
      make_utf8((*table)[as_utf8(name)] = inner);
    }
  }
}

// Format 1 wrote each fingerprint as a phrase, with semicolons between them.
std::set<Fingerprint> fingerprints_of_format_1(const std::string& phrases) {
  static const Regex phrase(
      R"((?:([\d,]+) rows? (?:of ([\d,]+) columns?|and ([\d,]+) for validation, in windows of )"
      R"((?:([\d,]+)|any length),) with CRC (\w+)(?: of each file's start)?)?)"
      R"((?:, scaled as model\.init_from says \(CRC (\w+)\))?)");
  std::set<Fingerprint> found;
  for (const Regex::Match& match : phrase.find_all(phrases)) {
    const auto number = [&](size_t group, int base) {
      std::string digits = match[group];
      std::erase(digits, ',');
      return std::strtoul(digits.c_str(), nullptr, base);
    };
    found.insert({number(1, 10), number(2, 10), number(3, 10), number(4, 10),
                  static_cast<std::uint32_t>(number(5, 16)),
                  static_cast<std::uint32_t>(number(6, 16))});
  }
  found.erase(Fingerprint{});
  return found;
}

Record record_of_format_1(const Json& json) {
  const auto parsed = [&](const char* name) {  // The values were TOML text.
    Settings settings;
    for (const auto& [key, text] : json.at(name).get<std::map<std::string, std::string>>()) {
      settings[key] = config::parse_value(text).value_or(Value{text});
    }
    return settings;
  };
  Record record;
  record.requested = parsed("requested");
  record.resolved = parsed("resolved");
  record.data = fingerprints_of_format_1(json.at("data"));
  record.ranks = json.at("ranks");
  const PinnedSettings pins{json.at("batch_size"), json.at("schedule_steps"),
                            json.at("report_every"), json.at("tile_rows"), false};
  const auto is_axis = [](const auto& setting) { return is_axis_name(setting.first); };
  if (value_of(record.requested, "ensemble.members") == Value{std::int64_t{1}} &&
      std::ranges::none_of(record.requested, is_axis)) {
    record.pins = {pins};
  }
  return record;
}

std::set<std::string> swept_keys(const Settings& settings) {
  std::set<std::string> keys;
  for (const auto& [name, value] : settings) {
    if (is_axis_name(name)) {
      keys.insert(axis_named(name).key);
    }
  }
  return keys;
}

}  // namespace

Settings recorded_settings(const Config& config) {
  Settings settings = settings_of(config);
  for (auto& [key, value] : settings) {
    make_utf8(value);
  }
  return settings;
}

std::string encode_record(const Record& record) {
  nlohmann::json json = record;
  json["format_version"] = format_version;
  if (record.search) {
    json["search"] = *record.search;
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::optional<Record> read_record(const std::filesystem::path& path) {
  constexpr const char* remedy = "Restore it from a copy, or start again with --fresh.";
  return read_json(path, remedy, [&](const Json& json) {
    const std::int64_t version = json.at("format_version");
    if (version > format_version) {
      throw InputError(shown(path), "a newer mlptrain wrote it", "Resume the run with that one.");
    }
    Record record = version == 1 ? record_of_format_1(json) : nlohmann::json(json).get<Record>();
    if (json.contains("search")) {
      record.search = nlohmann::json(json["search"]).get<Search>();
    }
    const auto has_zero = [](const PinnedSettings& pins) {
      return pins.batch_size == 0 || pins.report_every == 0 || pins.tile_rows == 0;
    };
    if (record.ranks == 0 ||
        (record.search && (record.search->folds == 0 || record.search->candidates.empty())) ||
        std::ranges::any_of(record.pins, has_zero)) {
      throw InputError(shown(path), "it is damaged", remedy);
    }
    return record;
  });
}

std::vector<ChangedKey> changed_keys(const Record& record, Config config, bool has_same_data,
                                     bool is_shorter) {
  const Settings settings = recorded_settings(config);
  const Settings defaults = settings_of(default_config());
  const std::set<std::string> was_swept = swept_keys(record.requested);
  const std::set<std::string> is_swept = swept_keys(settings);
  // A swept key holds only its first value, and a key that a swept `like` decides holds none. What
  // has changed is then the sweep, which is named by itself.
  const auto follows_sweep = [&](const std::string& name) {
    return was_swept.contains(name) || is_swept.contains(name) ||
           (was_swept.contains("like") != is_swept.contains("like") && follows_like(config, name));
  };
  std::vector<ChangedKey> changes;
  for (const config::Key& key : config::keys_of(config)) {
    const std::optional<Value> before = value_of(record.requested, key.name);
    const std::optional<Value> now = value_of(settings, key.name);
    // A run's own config.toml is that run too.
    const bool has_changed = now != before && now != value_of(record.resolved, key.name);
    // A key that came after the record was written is no change while it has its default.
    const bool is_new =
        !before && !config.tunes() && key.has_default && now == value_of(defaults, key.name);
    const bool is_allowed = key.on_resume == OnResume::may_grow
                                ? !is_shorter
                                : is_new || key.on_resume == OnResume::free ||
                                      (key.on_resume == OnResume::by_content && has_same_data);
    if (has_changed && !is_allowed && !follows_sweep(key.name)) {
      changes.push_back({key.name, before, now});
    }
  }
  for (const auto& [name, value] : record.requested) {
    if (is_axis_name(name) && !settings.contains(name)) {
      changes.push_back({name, value});
    }
  }
  return changes;
}

}  // namespace mlptrain
