#include "store/store.hpp"

#include <fmt/ranges.h>

#include "formats/files.hpp"
#include "formats/table_writer.hpp"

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
  if (fresh_ || folder_.path().empty()) {
    return std::nullopt;
  }
  std::optional<Record> record = read_record(folder_.record());
  if (const fs::path file = folder_.any_run_file(); !record && !is_numbered() && !file.empty()) {
    throw InputError(
        shown(output_),
        fmt::format("a new run would write over its {}, and it has no run.json to resume from",
                    file.filename().string()),
        "Choose another folder, or add --fresh to move this one aside.");
  }
  return record;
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
  if (!checkpoints_) {
    if (is_numbered()) {
      folder_ = RunFolder::next_in(series());
    } else if (fresh_ && !folder_.any_run_file().empty()) {
      logger_.note(fmt::format("The old run is now in {}.", shown(folder_.move_aside())));
    }
    claim();
  }
  // The record comes first: with it, whatever else a crash leaves is a run that can be resumed.
  write_atomically(folder_.record(), encode_record(record));
  write_atomically(folder_.config(),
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
    write_atomically(folder_.path() / "ranking.csv", as_csv(ranking_table(summary)));
  }
  if (!summary.ranking.empty() && products.model) {
    write_atomically(folder_.path() / "best.toml",
                     "# The search's best settings.\n" + write_config(products.best));
  }
  const std::lock_guard lock(hdf5_);
  if (products.best_network) {
    write_atomically(folder_.path() / "best.h5", encode_model(*products.best_network));
  }
  if (products.model) {
    write_atomically(folder_.model(), encode_model(*products.model));
  }
  write_atomically(folder_.summary(), encode_summary(summary));
}

}  // namespace mlptrain
