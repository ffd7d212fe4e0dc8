#include "store/store.hpp"

#include <fmt/ranges.h>

#include "formats/files.hpp"
#include "formats/table_writer.hpp"
#include "store/ownership.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

std::string as_csv(std::vector<std::vector<std::string>> rows) {
  std::string text;
  for (std::vector<std::string>& row : rows) {
    std::transform(row.begin(), row.end(), row.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

}  // namespace

Store::Store(const Config& config, fs::path output, bool fresh, Logger& logger, std::mutex& hdf5)
    : config_(config),
      output_(std::move(output)),
      fresh_(fresh),
      logger_(logger),
      hdf5_(hdf5),
      folder_(output_) {
  if (std::error_code error; fs::exists(output_, error) && !fs::is_directory(output_, error)) {
    throw InputError(shown(output_), "this is a file", "Give --output a folder.");
  }
}

fs::path Store::series() const {
  return "runs" / fs::path(config_.file).stem();
}

std::optional<Record> Store::find_earlier_run() {
  if (is_numbered()) {
    folder_ = RunFolder::latest_in(series()).value_or(RunFolder());
  }
  std::optional<Record> record =
      fresh_ || folder_.path().empty() ? std::nullopt : read_record(folder_.record());
  if (!record && !is_numbered()) {
    check_output_is_free();
  }
  return record;
}

// What this command reads counts as the user's. A config.toml that is ours is only written anew.
RunFiles Store::files_in(const fs::path& folder) const {
  const std::lock_guard lock(hdf5_);
  RunFiles files = find_run_files(folder);
  Paths inputs{config_.model.init_from};
  inputs.insert(inputs.end(),
                fs::path(config_.file).filename() != folder_.config().filename() ? 1 : 0,
                config_.file);
  for (const Paths* some : {&config_.data.files, &config_.data.targets_files,
                            &config_.validation.files, &config_.validation.targets_files}) {
    inputs.insert(inputs.end(), some->begin(), some->end());
  }
  const auto is_input = [&](const fs::path& file) {
    return std::ranges::any_of(inputs, [&](const fs::path& input) {
      std::error_code absent;
      return input.filename() == file.filename() && fs::equivalent(input, folder / file, absent);
    });
  };
  std::ranges::copy_if(files.ours, std::back_inserter(files.others), is_input);
  std::erase_if(files.ours, is_input);
  std::erase_if(files.others, [&](const fs::path& file) {  // This run would not write them.
    return file == "best.h5"
               ? !config_.tunes()
               : (file == "best.toml" || file == "ranking.csv") && !config_.searches();
  });
  return files;
}

void Store::write_unless_users(const char* name, std::string_view bytes) const {
  if (std::ranges::count(users_files_, name) > 0) {
    logger_.warn(
        fmt::format("{} is not this run's, so it is left as it is.", shown(folder_.path() / name)));
  } else {
    write_atomically(folder_.path() / name, bytes);
  }
}

void Store::check_output_is_free() const {
  const RunFiles files = files_in(output_);
  if (!files.others.empty()) {
    throw InputError(
        shown(output_),
        fmt::format(
            "a run would write over its {}, which it reads, or which is not an earlier run's",
            files.others.front().string()),
        "Choose another folder, or rename that file.");
  }
  if (!files.ours.empty() && !fresh_) {
    throw InputError(
        shown(output_),
        fmt::format("a new run would write over its {}, and it has no run.json to resume from",
                    files.ours.front().string()),
        "Choose another folder, or add --fresh to move the old run aside.");
  }
}

std::optional<Summary> Store::earlier_summary() const {
  try {
    return fs::exists(folder_.model()) ? read_summary(folder_.summary()) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // The checkpoints then decide.
  }
}

void Store::claim() {
  folder_.claim();
  checkpoints_ = std::make_unique<Checkpoints>(folder_);
}

std::optional<Checkpoint> Store::resume() {
  claim();
  return checkpoints_->load_newest(logger_);
}

void Store::begin(const Record& record, const Config& resolved,
                  std::span<const TrialState> trials) {
  const RunFiles files = is_numbered() && !checkpoints_ ? RunFiles() : files_in(folder_.path());
  users_files_ = files.others;
  if (!checkpoints_) {
    if (is_numbered()) {
      folder_ = RunFolder::next_in(series());
    } else if (fresh_ && !files.ours.empty()) {
      logger_.note(fmt::format("The old run is now in {}.", shown(folder_.move_aside(files.ours))));
    }
    claim();
  }
  // The record comes first: with it, whatever else a crash leaves is a run that can be resumed.
  write_atomically(folder_.record(), encode_record(record));
  write_unless_users("config.toml",
                     fmt::format("# Every setting of this run. {}\n{}",
                                 config_.data.in_memory.data ? "Its data were arrays in memory."
                                                             : "Training it repeats the run.",
                                 write_config(resolved)));
  std::error_code error;
  fs::create_directory(folder_.checkpoints(), error);
  check_written(folder_.checkpoints(), error);
  rewind_metrics(trials);
}

void Store::rewind_metrics(std::span<const TrialState> trials) {
  checkpoints_->finish();
  metrics_ = std::make_unique<MetricsLog>(folder_.metrics(), config_, trials);
}

fs::path Store::copy_model(size_t steps) const {
  fs::path copy = folder_.path() / fmt::format("model-{}.h5", steps);
  std::error_code error;
  if (!fs::exists(folder_.model(), error)) {
    return {};
  }
  fs::copy_file(folder_.model(), copy, fs::copy_options::overwrite_existing, error);
  check_written(copy, error);
  return copy;
}

void Store::save(Checkpoint checkpoint) {
  const size_t steps = checkpoint.steps;
  auto encode = [this, checkpoint = std::move(checkpoint)]() mutable {
    metrics_->sync();
    const std::lock_guard lock(hdf5_);
    return encode_checkpoint(std::move(checkpoint));
  };
  checkpoints_->save(steps, std::move(encode), config_.checkpoint.keep);
}

void Store::finish(const Summary& summary, const Products& products) {
  checkpoints_->finish();
  folder_.confirm_claim();
  if (!summary.ranking.empty()) {
    write_unless_users("ranking.csv", as_csv(ranking_table(summary)));
  }
  if (!summary.ranking.empty() && products.model) {
    write_unless_users("best.toml",
                       "# The search's best settings.\n" + write_config(products.best));
  }
  const std::lock_guard lock(hdf5_);
  if (products.best_network) {
    write_unless_users("best.h5", encode_model(*products.best_network));
  }
  if (products.model) {
    write_atomically(folder_.model(), encode_model(*products.model));
  }
  write_atomically(folder_.summary(), encode_summary(summary));
}

}  // namespace mlptrain
