#include "study/resume.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "formats/files.hpp"

namespace mlptrain {
namespace {

using Action = Continuation::Action;

std::string describe_value(const std::optional<config::Value>& value) {
  constexpr size_t longest = 100;
  const std::string text = value ? config::to_toml(*value) : "not set";
  return text.size() <= longest ? text : text.substr(0, text.rfind(',', longest)) + ", ...]";
}

std::string describe_data(const std::set<Fingerprint>& data) {
  std::vector<std::string> phrases;
  for (const Fingerprint& one : data) {
    std::string& text = phrases.emplace_back(one.rows > 0 ? count_of(one.rows, "row") : "built in");
    if (one.columns > 0) {
      text += fmt::format(" of {} with CRC {:08x}", count_of(one.columns, "column"), one.checksum);
    } else if (one.rows > 0) {
      text += fmt::format(
          " and {} for validation, in windows of {}, with CRC {:08x} of each file's start",
          with_commas(one.validation_rows), one.window > 0 ? with_commas(one.window) : "any length",
          one.checksum);
    }
    if (one.parent_checksum != 0) {
      text += fmt::format(", scaled as model.init_from says (CRC {:08x})", one.parent_checksum);
    }
  }
  return fmt::format("{}", fmt::join(phrases, "; "));
}

// Their lengths decide which trials survive, so they cannot be raised.
bool has_rungs(const Config& config) {
  return config.tunes() || (config.sweep.halving && config.searches());
}

// What makes the study another run than the record's.
struct Differences {
  std::vector<ChangedKey> keys;
  bool in_data = false;

  [[nodiscard]] bool any() const { return in_data || !keys.empty(); }
  [[nodiscard]] std::string describe(const Record& before, const Record& now) const {
    std::vector<std::string> phrases;
    for (const ChangedKey& key : keys) {
      phrases.push_back(fmt::format("{} was {} and is {}", key.name, describe_value(key.before),
                                    describe_value(key.now)));
    }
    if (in_data) {
      phrases.push_back(fmt::format("the data was {} and is {}", describe_data(before.data),
                                    describe_data(now.data)));
    }
    return fmt::format("{}", fmt::join(phrases, "; "));
  }
};

Differences compare(const Record& record, const Study& study, bool is_shorter) {
  const std::set<Fingerprint>& data = study.record().data;
  return {changed_keys(record, study.config(), record.data == data, is_shorter),
          record.data != data && !record.data.empty() && !data.empty()};
}

// The config with the steps or epochs of the record's last start.
Config with_length_of(const Record& record, Config config) {
  const auto count = [&](const char* key) -> size_t {
    const config::Value value = value_of(record.resolved, key).value_or(config::Value{});
    return value.as<std::int64_t>() != nullptr ? *value.as<std::int64_t>() : 0;
  };
  config.train.steps = count("train.steps");
  config.train.epochs = count("train.epochs");
  return config;
}

// Whether no trial has any of these steps, which are each candidate's, left to take.
bool has_finished(const std::optional<Summary>& summary, const Study& study,
                  std::span<const size_t> steps) {
  if (!summary || summary->status != Status::finished) {
    return false;
  }
  const auto has_ended = [&](const TrialSummary& trial) {
    const size_t candidate = trial.member / study.repeats();
    return has_rungs(study.config()) || !trial.reason.empty() ||
           (candidate < steps.size() && trial.steps >= steps[candidate]);
  };
  return summary->members.empty() ? has_ended(*summary)
                                  : std::ranges::all_of(summary->members, has_ended);
}

}  // namespace

Continuation find_continuation(Study& study, const Store& store, std::optional<Record> record) {
  if (!record) {
    return {};
  }
  const std::string name = shown(store.folder().path());
  const std::optional<Summary> summary = store.earlier_summary();
  const char* length = study.config().train.epochs > 0 ? "train.epochs" : "train.steps";
  std::vector<size_t> steps_before;
  std::vector<size_t> steps_now;
  Differences differences = compare(*record, study, has_rungs(study.config()));
  if (!differences.any() && !has_rungs(study.config())) {
    const Config before = with_length_of(*record, study.config());
    if (record->pins.size() != study.candidates()) {  // Format 1 left them to be derived again.
      record->pins = study.first_pins(before, record->ranks);
      std::ranges::for_each(record->pins,
                            [](PinnedSettings& pins) { pins.weighs_validation = false; });
    }
    steps_before = study.steps(before, record->pins);
    steps_now = study.steps(study.config(), record->pins);
    const bool is_shorter = !std::ranges::equal(steps_before, steps_now, std::less_equal());
    differences = compare(*record, study, is_shorter);
    // The first start's length still means the run, but not while its members are going past it.
    if (is_shorter && !differences.any() && study.config().has_members() &&
        !has_finished(summary, study, steps_before)) {
      differences.keys = {
          {length, value_of(record->resolved, length), value_of(study.record().requested, length)}};
    }
  }
  if (differences.any()) {
    const std::string changes = differences.describe(*record, study.record());
    if (store.is_numbered()) {
      return {Action::start,
              fmt::format("Starting a new run, because since {}, {}.", name, changes)};
    }
    throw InputError(
        name, "it holds a different run: " + changes,
        "Undo the change, choose another folder, or add --fresh to move the old run aside.");
  }

  const bool is_done = has_finished(summary, study, steps_now);
  if (store.is_numbered() && is_done) {
    return {Action::start, fmt::format("Starting a new run, because {} has finished.", name)};
  }
  if (store.is_numbered() && has_finished(summary, study, steps_before)) {
    return {Action::start,
            fmt::format("Starting a new run, because {0} has finished and {1} has grown. To carry "
                        "that one on, add --output {0}.",
                        name, length)};
  }
  study.resume(std::move(*record));
  return is_done ? Continuation{Action::nothing_to_do, "", *summary} : Continuation{Action::resume};
}

}  // namespace mlptrain
