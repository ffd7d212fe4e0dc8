#include "run/destination.hpp"

#include <fmt/ranges.h>

#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

namespace fs = std::filesystem;

Destination::Destination(const Request& request, const std::string& fingerprint, Plan& plan)
    : request_(request), folder_(request.output) {
  if (std::error_code error;
      fs::exists(request.output, error) && !fs::is_directory(request.output, error)) {
    throw InputError(shown(request.output), "this is a file", "Give --output a folder.");
  }
  if (request.fresh) {
    return;
  }
  if (request.output.empty()) {
    choose_numbered_run(fingerprint, plan);
  } else {
    choose_given_folder(fingerprint, plan);
  }
}

void Destination::choose_given_folder(const std::string& fingerprint, Plan& plan) {
  const std::optional<Record> record = read_record(folder_.record());
  if (!record) {
    if (const fs::path file = folder_.any_run_file(); !file.empty()) {
      throw InputError(shown(folder_.path()),
                       fmt::format("a new run would write over its {}, and it has no run.json to "
                                   "resume from",
                                   file.filename().string()),
                       "Choose another folder, or add --fresh to move this one aside.");
    }
    return;
  }
  if (const std::vector<std::string> reasons = compare(*record, fingerprint, plan);
      !reasons.empty()) {
    throw InputError(
        shown(folder_.path()),
        fmt::format("it holds a different run: {}", fmt::join(reasons, "; ")),
        "Undo the change, choose another folder, or add --fresh to move this one aside.");
  }
  action_ = has_finished(plan.steps(request_.config)) ? Action::nothing_to_do : Action::resume;
}

void Destination::choose_numbered_run(const std::string& fingerprint, Plan& plan) {
  std::optional<RunFolder> latest = RunFolder::latest_in(series());
  const std::optional<Record> record = latest ? read_record(latest->record()) : std::nullopt;
  if (!latest || !record) {
    return;
  }
  folder_ = std::move(*latest);
  Plan resumed = plan;
  const std::vector<std::string> reasons = compare(*record, fingerprint, resumed);
  const std::string name = shown(folder_.path());
  if (!reasons.empty()) {
    why_new_ =
        fmt::format("Starting a new run, because since {}, {}.", name, fmt::join(reasons, "; "));
  } else if (!has_finished(record->steps)) {
    action_ = Action::resume;
    plan = resumed;
  } else if (!has_finished(resumed.steps(request_.config))) {
    why_new_ = fmt::format(
        "Starting a new run, because {0} has finished and {1} has grown. To carry that one on, add "
        "--output {0}.",
        name, request_.config.train.epochs > 0 ? "train.epochs" : "train.steps");
  } else {
    why_new_ = fmt::format("Starting a new run, because {} has finished.", name);
  }
}

std::vector<std::string> Destination::compare(const Record& record, const std::string& fingerprint,
                                              Plan& plan) const {
  plan.pins = record.pins;
  plan.pins.batch_size = std::min(plan.pins.batch_size, plan.training_rows);
  return differences(record, request_.config, fingerprint, plan.steps(request_.config));
}

bool Destination::has_finished(size_t steps) const {
  const std::optional<Summary> summary = read_summary(folder_.summary());
  return summary && summary->status == Status::finished &&
         (summary->steps >= steps || !summary->reason.empty() || request_.config.is_job()) &&
         fs::exists(folder_.model());
}

fs::path Destination::series() const {
  return "runs" / fs::path(request_.config.file).stem();
}

std::optional<Result> Destination::earlier_result() const {
  if (action_ != Action::nothing_to_do) {
    return std::nullopt;
  }
  return Result{read_summary(folder_.summary()).value_or(Summary{}), folder_.model(), true};
}

// The record comes first: with it, whatever else a crash leaves is a run that can be resumed.
void Destination::write_settings(const Config& resolved, const std::string& fingerprint,
                                 const Plan& plan) const {
  const Config& config = request_.config;
  Record record{settings_of(config), settings_of(resolved), fingerprint, plan.pins,
                plan.steps(config)};
  if (const std::optional<Record> first = read_record(folder_.record())) {
    record.requested = first->requested;
  }
  write_atomically(folder_.record(), encode_record(record));
  write_atomically(folder_.config(),
                   std::string("# Every setting of this run. ") +
                       (config.data.in_memory.data ? "Its data were arrays in memory.\n"
                                                   : "Training it repeats the run.\n") +
                       write_config(resolved));
  std::error_code error;
  fs::create_directory(folder_.checkpoints(), error);
  check_written(folder_.checkpoints(), error);
}

void Destination::claim(Observer& observer) {
  if (action_ == Action::start && request_.output.empty()) {
    folder_ = RunFolder::next_in(series());
    if (!why_new_.empty()) {
      observer.note(why_new_);
    }
  } else if (request_.fresh && !folder_.any_run_file().empty()) {
    observer.note(fmt::format("The old run is now in {}.", shown(folder_.move_aside())));
  }
  folder_.claim();
}

}  // namespace mlptrain
