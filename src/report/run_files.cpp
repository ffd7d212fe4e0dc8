#include "report/run_files.hpp"

#include <fmt/format.h>
#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>
#include "formats/files.hpp"
#include "mlptrain/error.hpp"
#include "report/markup.hpp"

namespace mlptrain::reporting {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetFit, name, rmse, actual, predicted, largest_residual,
                                   histogram)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostics, widths, rows, are_validation, targets, classes,
                                   confusion, dead_units)

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr size_t most_members = 50;

InputError damaged(const fs::path& path) {
  return {shown(path), "it is damaged, or mlptrain did not write it",
          "Restore it from a copy, or remove it for a report without it."};
}

// Calls `take(json)` if the file is there.
template <class Take>
bool read_json(const fs::path& path, const Take& take) {
  if (std::error_code error; !fs::exists(path, error)) {
    return false;
  }
  require_file(path);
  try {
    take(Json::parse(std::ifstream(path)));
  } catch (const Json::exception&) {
    throw damaged(path);
  }
  return true;
}

// JSON writes what is not finite as null.
double number_in(const Json& json, const std::string& key) {
  return json.contains(key) && !json[key].is_null() ? json[key].get<double>() : NAN;
}

size_t count_in(const Json& json, const char* key) {
  return json.contains(key) && !json[key].is_null() ? json[key].get<size_t>() : 0;
}

void split_cells(std::string_view line, std::vector<std::string_view>& cells) {
  cells.clear();
  for (size_t start = 0; start <= line.size(); start += cells.back().size() + 1) {
    cells.push_back(line.substr(start, line.find(',', start) - start));
  }
}

double number_at(const std::vector<std::string_view>& cells, size_t index) {
  double value = NAN;
  if (index < cells.size()) {
    std::from_chars(cells[index].data(), cells[index].data() + cells[index].size(), value);
  }
  return value;
}

void take_outcome(const Json& json, Outcome& outcome) {
  outcome.status = json.at("status");
  outcome.reason = json.at("reason");
  outcome.steps = json.at("steps");
  outcome.best_step = count_in(json, "best_step");
  outcome.seconds = number_in(json, "seconds");
  outcome.train_loss = outcome.steps > 0 ? number_in(json, "train_loss") : NAN;
  const Json& validation = json.at("validation");
  outcome.validation.rows = count_in(validation, "rows");
  for (const char* metric : {"rmse", "mae", "r2", "accuracy", "loss"}) {
    if (validation.contains(metric)) {
      outcome.validation.metrics.push_back({metric, number_in(validation, metric)});
    }
  }
}

// The members that the page lists: in the order of ranking.csv, or without that in their own.
std::vector<size_t> listed_members(const fs::path& ranking, size_t count) {
  std::vector<size_t> members;
  std::vector<std::string_view> cells;
  std::ifstream file(ranking);
  for (std::string line; members.size() < most_members && std::getline(file, line);) {
    split_cells(line, cells);
    if (const double member = number_at(cells, 1);
        member >= 0 && member < static_cast<double>(count)) {
      members.push_back(static_cast<size_t>(member));
    }
  }
  while (!file.is_open() && members.size() < std::min(count, most_members)) {
    members.push_back(members.size());
  }
  return members;
}

std::string member_name(double index) {
  return fmt::format("member {}", index);
}

// A value drawn at random is cut short, but one that someone typed must stay as it is.
std::string setting_text(const Json& value) {
  if (!value.is_number_float()) {
    return value.dump();
  }
  const double number = value.get<double>();
  const std::string typed = fmt::format("{:.10g}", number);
  return typed == fmt::format("{:.15g}", number) ? typed : figure_text(number);
}

void take_members(const Json& members, const fs::path& ranking, Run& run) {
  run.is_sweep = fs::exists(ranking);
  run.member_count = members.size();
  for (const Json& member : members) {
    run.failed_members += member.at("status").get<std::string>() == "failed" ? 1 : 0;
  }
  for (const size_t index : listed_members(ranking, members.size())) {
    Outcome& member = run.members.emplace_back();
    member.name = member_name(static_cast<double>(index));
    take_outcome(members.at(index), member);
    const Json settings = members.at(index).value("settings", Json());
    for (const auto& setting : settings.items()) {
      member.settings[setting.key()] = setting_text(setting.value());
    }
  }
}

void take_summary(const Json& json, const fs::path& folder, Run& run) {
  take_outcome(json, run);
  run.backend = json.at("backend");
  run.ranks = json.at("ranks");
  run.threads = json.at("threads");
  run.batch_size = json.at("batch_size");
  run.communication_share = run.ranks > 1 ? json.value("communication_share", 0.0) : 0;
  double seconds = run.seconds;
  if (json.contains("members")) {
    take_members(json["members"], folder / "ranking.csv", run);
    seconds = 0;
    for (const Json& member : json["members"]) {
      seconds += number_in(member, "seconds");
    }
  }

  const Json time = json.value("time", Json{{"steps", seconds}});
  const double steps = number_in(time, "steps");
  const bool is_sum = run.member_count > 0 && !json.contains("time");
  run.phases = {{is_sum ? "training steps, summed over the members" : "training steps",
                 steps * (1 - run.communication_share)},
                {"waiting for other ranks", steps * run.communication_share},
                {"loading", number_in(time, "loading")},
                {"validation", number_in(time, "validation")},
                {"checkpoints", number_in(time, "checkpoints")}};
}

// Where the rows of a member go. Before a job's first summary, its members are known only by these.
Outcome* member_for(double index, Run& run) {
  const std::string name = member_name(index);
  for (Outcome& member : run.members) {
    if (member.name == name) {
      return &member;
    }
  }
  const bool has_room = run.member_count == 0 && run.members.size() < most_members;
  return has_room ? &run.members.emplace_back(Outcome{.name = name}) : nullptr;
}

void read_metrics(const fs::path& path, Run& run) {
  std::ifstream file(path);
  std::string header;
  std::getline(file, header);
  std::vector<std::string_view> names;
  split_cells(header, names);
  std::vector<std::string_view> cells;
  const auto cell = [&](std::string_view name) {
    return number_at(cells, std::find(names.begin(), names.end(), name) - names.begin());
  };
  // A last line that has no end is still being written.
  for (std::string line; std::getline(file, line) && !file.eof();) {
    split_cells(line, cells);
    Outcome* owner = std::isnan(cell("member")) ? &run : member_for(cell("member"), run);
    if (owner != nullptr && cell("step") >= 0 && cell("step") < 1e18) {
      owner->readings.push_back({cell("step"), cell("learning_rate"), cell("train_loss"),
                                 cell("validation_loss"), cell("validation_rmse"),
                                 cell("validation_accuracy")});
    }
  }
}

void read_diagnostics(const fs::path& path, Diagnostics& found) {
  const auto is_paired = [](const TargetFit& fit) {
    return fit.actual.size() == fit.predicted.size();
  };
  if (read_json(path, [&](const Json& json) { json.get_to(found); }) &&
      (found.confusion.size() != found.classes.size() * found.classes.size() ||
       found.widths.size() < found.dead_units.size() + 2 ||
       !std::all_of(found.targets.begin(), found.targets.end(), is_paired))) {
    throw damaged(path);
  }
}

InputError no_run(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder / "latest", error)) {
    return {shown(folder), "this is a series of runs",
            fmt::format("Name {}, or compare them all with {}.", shown(folder / "latest"),
                        shown(folder / "*"))};
  }
  return {shown(folder),
          fs::is_directory(folder, error) ? "it has no summary.json or run.json"
          : fs::exists(folder, error)     ? "this is a file"
                                          : "there is no such folder",
          "Name the folder of a run, such as runs/net5/latest."};
}

}  // namespace

std::string encode_diagnostics(const Diagnostics& diagnostics) {
  return Json(diagnostics).dump() + '\n';
}

Run read_run(const fs::path& folder) {
  Run run;
  const bool has_record = read_json(folder / "run.json", [&](const Json& json) {
    json.at("resolved").get_to(run.settings);
    run.data = json.at("data");
  });
  const bool has_summary = read_json(folder / "summary.json",
                                     [&](const Json& json) { take_summary(json, folder, run); });
  if (!has_record && !has_summary) {
    throw no_run(folder);
  }
  const fs::path place = fs::canonical(folder);
  run.name = place == fs::current_path() ? place.filename().string() : shown(place);
  read_metrics(folder / "metrics.csv", run);
  read_diagnostics(folder / diagnostics_name, run.diagnostics);

  // The summary and the diagnostics of an earlier start say nothing of where the run is now.
  const size_t reached = run.readings.empty() ? 0 : static_cast<size_t>(run.readings.back().step);
  if (!has_summary || (run.status != "failed" && reached > run.steps)) {
    Run going_on{{.name = run.name,
                  .status = "unfinished",
                  .reason = "it is still running, or was killed",
                  .settings = run.settings,
                  .steps = reached,
                  .readings = run.readings},
                 run.data};
    going_on.members = std::move(run.members);
    return going_on;
  }
  if (run.is_sweep && !run.members.empty()) {
    run.readings = run.members.front().readings;
  }
  return run;
}

}  // namespace mlptrain::reporting
