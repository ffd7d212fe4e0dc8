#include "run/record.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "config/like.hpp"
#include "config/members.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

using config::OnResume;
using Json = nlohmann::ordered_json;

// JSON holds only UTF-8, and a path may be any bytes.
Settings in_utf8(Settings settings) {
  for (auto& [key, value] : settings) {
    value = as_utf8(value);
  }
  return settings;
}

std::string value_in(const Settings& settings, const config::Key& key) {
  const auto found = settings.find(key.name);
  return found == settings.end() ? "not set" : found->second;
}

// The keys that have a sweep among these settings.
std::set<std::string> swept_keys(const Settings& settings) {
  std::set<std::string> keys;
  for (const auto& [name, value] : settings) {
    if (name.starts_with("sweep.")) {
      keys.insert(axis_named(name).key);
    }
  }
  return keys;
}

std::string shortened(const std::string& value) {
  constexpr size_t longest = 100;
  return value.size() <= longest ? value : value.substr(0, value.rfind(',', longest)) + ", ...]";
}

}  // namespace

std::string encode_record(const Record& record) {
  const Json json{{"format_version", format_version},
                  {"steps", record.steps},
                  {"batch_size", record.pins.batch_size},
                  {"schedule_steps", record.pins.schedule_steps},
                  {"report_every", record.pins.report_every},
                  {"tile_rows", record.pins.tile_rows},
                  {"ranks", record.pins.ranks},
                  {"data", record.fingerprint},
                  {"requested", in_utf8(record.requested)},
                  {"resolved", in_utf8(record.resolved)}};
  return json.dump(2) + '\n';
}

std::optional<Record> read_record(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    return std::nullopt;
  }
  constexpr const char* remedy = "Restore it from a copy, or start again with --fresh.";
  try {
    const Json json = Json::parse(std::ifstream(path));
    if (json.at("format_version") > format_version) {
      throw InputError(shown(path), "a newer mlptrain wrote it", "Resume the run with that one.");
    }
    Record record{json.at("requested"),
                  json.at("resolved"),
                  json.at("data"),
                  {json.at("batch_size"), json.at("schedule_steps"), json.at("report_every"),
                   json.at("tile_rows"), json.at("ranks")},
                  json.at("steps")};
    if (record.pins.batch_size == 0 || record.pins.report_every == 0 ||
        record.pins.tile_rows == 0) {
      throw InputError(shown(path), "it is damaged", remedy);
    }
    return record;
  } catch (const Json::exception&) {
    throw InputError(shown(path), "it is damaged, or mlptrain did not write it", remedy);
  }
}

std::vector<std::string> differences(const Record& record, Config config,
                                     const std::string& fingerprint, size_t steps) {
  const Settings settings = in_utf8(settings_of(config));
  const Settings defaults = settings_of(default_config());
  const bool same_data = fingerprint == record.fingerprint;
  const std::set<std::string> was_swept = swept_keys(record.requested);
  const std::set<std::string> is_swept = swept_keys(settings);
  // A swept key holds only its first value, and a key that a swept `like` decides holds none. What
  // has changed is then the sweep, which is named by itself.
  const auto follows_sweep = [&](const std::string& name) {
    return was_swept.contains(name) || is_swept.contains(name) ||
           (was_swept.contains("like") != is_swept.contains("like") && follows_like(config, name));
  };
  std::vector<std::string> reasons;
  for (const config::Key& key : config::keys_of(config)) {
    const std::string before = value_in(record.requested, key);
    const std::string now = value_in(settings, key);
    // A run's own config.toml is that run too.
    const bool changed = now != before && now != value_in(record.resolved, key);
    // A key that came after the record was written is no change while it has its default.
    const bool is_new =
        !record.requested.contains(key.name) && key.has_default && now == value_in(defaults, key);
    const bool allowed =
        is_new || key.on_resume == OnResume::free ||
        (key.on_resume == OnResume::may_grow && steps >= record.steps && !config.is_job()) ||
        (key.on_resume == OnResume::by_content && same_data);
    if (changed && !allowed && !follows_sweep(key.name)) {
      reasons.push_back(
          fmt::format("{} was {} and is {}", key.name, shortened(before), shortened(now)));
    }
  }
  for (const auto& [name, value] : record.requested) {
    if (name.starts_with("sweep.") && name != "sweep.samples" && !settings.contains(name)) {
      reasons.push_back(fmt::format("{} was {} and is not set", name, shortened(value)));
    }
  }
  if (!same_data && !fingerprint.empty() && !record.fingerprint.empty()) {
    reasons.push_back(fmt::format("the data was {} and is {}", record.fingerprint, fingerprint));
  }
  return reasons;
}

}  // namespace mlptrain
