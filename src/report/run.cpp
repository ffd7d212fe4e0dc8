#include "report/run.hpp"

#include <fmt/format.h>
#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>
#include "formats/files.hpp"
#include "mlptrain/error.hpp"
#include "report/markup.hpp"

namespace mlptrain {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, heading, text)
}

namespace mlptrain::reporting {

// The files of earlier versions lack some fields.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TargetFit, name, rmse, actual, predicted,
                                                largest_residual, histogram, spans_decades)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dependence, input, importance, spans_decades, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputDependences, name, spans_decades, leaders)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Diagnostics, widths, rows, are_validation, targets,
                                                classes, confusion, dead_units, dependences,
                                                near_copies, findings, units)

namespace {

namespace fs = std::filesystem;

constexpr size_t listed_members = Summary::most_ranked;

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

// A value drawn at random is cut short, but one that someone typed must stay as it is.
std::string setting_text(const config::Value& value) {
  const auto* number = value.as<double>();
  if (number == nullptr) {
    return config::to_toml(value);
  }
  const std::string typed = fmt::format("{:.10g}", *number);
  return typed == fmt::format("{:.15g}", *number) ? typed : figure_text(*number);
}

TrialResult without_summary(size_t member) {
  TrialResult trial;
  trial.member = member;
  trial.name = fmt::format("member {}", member);
  trial.status = Status::stopped;
  trial.reason = "it is still running, or was killed";
  trial.seconds = trial.train_loss = NAN;
  return trial;
}

TrialResult result_of(const TrialSummary& summary) {
  TrialResult trial = without_summary(summary.member);
  static_cast<TrialSummary&>(trial) = summary;
  trial.has_summary = true;
  trial.train_loss = summary.steps > 0 ? summary.train_loss : NAN;
  for (const auto& [key, value] : summary.choices) {
    trial.settings[key] = setting_text(value);
  }
  return trial;
}

void add_members(const Summary& summary, Run& run) {
  run.is_sweep = !summary.ranking.empty();
  run.tune = summary.tune;
  run.trials = run.is_sweep ? summary.members : run.trials;
  run.member_count = summary.members.size();
  run.failed_members = std::ranges::count(summary.members, Status::failed, &TrialSummary::status);
  const std::vector<TrialSummary>& listed = run.is_sweep ? summary.ranking : summary.members;
  std::ranges::transform(std::span(listed).first(std::min(listed.size(), listed_members)),
                         std::back_inserter(run.members), result_of);
}

void add_phases(const Summary& summary, Run& run) {
  TimeSpent time = summary.time.value_or(TimeSpent{});
  for (size_t i = 0; !summary.time && i < summary.members.size(); ++i) {
    time.steps += summary.members[i].seconds;
  }
  run.communication_share = summary.ranks > 1 ? summary.waiting : 0;
  run.phases = {{summary.time ? "training steps" : "training steps, summed over the members",
                 time.steps * (1 - run.communication_share)},
                {"waiting for other ranks", time.steps * run.communication_share},
                {"loading", time.loading},
                {"validation", time.validation},
                {"checkpoints", time.checkpoints}};
}

// Where the rows of a member go. Before a run's first summary, its members are known only by these.
TrialResult* member_for(double index, Run& run) {
  for (TrialResult& member : run.members) {
    if (static_cast<double>(member.member) == index) {
      return &member;
    }
  }
  const bool has_room = run.member_count == 0 && run.members.size() < listed_members;
  return has_room && index >= 0 && index < most_members
             ? &run.members.emplace_back(without_summary(static_cast<size_t>(index)))
             : nullptr;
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
    TrialResult* owner = std::isnan(cell("member")) ? &run : member_for(cell("member"), run);
    if (owner != nullptr && cell("step") >= 0 && cell("step") < 1e18) {
      owner->history.push_back({cell("step"), cell("learning_rate"), cell("train_loss"),
                                cell("validation_loss"), cell("validation_rmse"),
                                cell("validation_accuracy")});
    }
  }
}

Diagnostics read_diagnostics(const fs::path& path) {
  Diagnostics found;
  if (std::error_code error; !fs::exists(path, error)) {
    return found;
  }
  require_file(path);
  const auto is_paired = [](const TargetFit& fit) {
    return fit.actual.size() == fit.predicted.size();
  };
  const auto has_paired_curves = [](const OutputDependences& output) {
    return std::ranges::all_of(output.leaders, [](const Dependence& curve) {
      return curve.inputs.size() == curve.outputs.size();
    });
  };
  try {
    nlohmann::json::parse(std::ifstream(path)).get_to(found);
  } catch (const nlohmann::json::exception&) {
    found = {};
  }
  if (found.confusion.size() != found.classes.size() * found.classes.size() ||
      found.widths.size() < found.dead_units.size() + 2 ||
      !std::ranges::all_of(found.targets, is_paired) ||
      !std::ranges::all_of(found.dependences, has_paired_curves)) {
    throw InputError(shown(path), "it is damaged, or mlptrain did not write it",
                     "Restore it from a copy, or remove it for a report without it.");
  }
  return found;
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

std::vector<Metric> TrialResult::metrics() const {
  std::vector<Metric> all = validation.value_or(Score{}).metrics;
  std::stable_partition(all.begin(), all.end(),
                        [](const Metric& metric) { return metric.name != "loss"; });
  return all;
}

double TrialResult::score(const std::string& metric) const {
  return validation.value_or(Score{}).find(metric).value_or(NAN);
}

double TrialResult::error() const {
  const double value = validation.value_or(Score{}).error();
  return std::isnan(value) ? HUGE_VAL : value;
}

SettingTexts common_settings(std::span<const TrialResult> trials) {
  SettingTexts common = trials.front().settings;
  for (const TrialResult& trial : trials) {
    std::erase_if(common, [&](const auto& setting) {
      const auto found = trial.settings.find(setting.first);
      return found == trial.settings.end() || found->second != setting.second;
    });
  }
  return common;
}

std::string encode_diagnostics(const Diagnostics& diagnostics) {
  return nlohmann::json(diagnostics).dump() + '\n';
}

Run make_run(const fs::path& folder, const Record& record, const std::optional<Summary>& summary,
             Diagnostics diagnostics) {
  Run run{without_summary(0)};
  if (summary) {
    add_members(*summary, run);
  }
  read_metrics(folder / "metrics.csv", run);

  // The summary and the diagnostics of an earlier start say nothing of where the run is now.
  run.steps = run.history.empty() ? 0 : static_cast<size_t>(run.history.back().step);
  if (summary && (summary->status == Status::failed || run.steps <= summary->steps)) {
    std::vector<HistoryRow> history = run.is_sweep ? run.members.front().history : run.history;
    static_cast<TrialResult&>(run) = result_of(*summary);
    run.history = std::move(history);
    run.diagnostics = std::move(diagnostics);
    add_phases(*summary, run);
  }
  const fs::path place = fs::canonical(folder);
  run.name = place == fs::current_path() ? place.filename().string() : shown(place);
  run.data = record.data;
  run.settings.clear();
  for (const auto& [key, value] : record.resolved) {
    run.settings[key] = config::to_toml(value);
  }
  return run;
}

Run read_run(const fs::path& folder) {
  const std::optional<Record> record = read_record(folder / "run.json");
  const std::optional<Summary> summary = read_summary(folder / "summary.json");
  if (!record && !summary) {
    throw no_run(folder);
  }
  return make_run(folder, record.value_or(Record{}), summary,
                  read_diagnostics(folder / diagnostics_name));
}

}  // namespace mlptrain::reporting
