#include "store/checkpoints.hpp"

#include <fmt/format.h>

#include <charconv>

#include "formats/files.hpp"
#include "formats/output_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "step-";

std::string checkpoint_name(size_t step) {
  return fmt::format("{}{}.h5", prefix, step);
}

}  // namespace

Checkpoints::ByStep Checkpoints::list() const {
  ByStep found;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
    const std::string name = entry.path().filename();
    size_t step = 0;
    std::from_chars(name.data() + std::min(name.size(), prefix.size()), name.data() + name.size(),
                    step);
    if (name == checkpoint_name(step)) {
      found[step] = entry.path();
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw RunError(shown(folder_), fmt::format("it cannot be read ({})", error.message()),
                   "Check its permissions.");
  }
  return found;
}

std::optional<Checkpoint> Checkpoints::load_newest(Logger& logger) {
  std::vector<std::pair<fs::path, InputError>> damaged;
  for (const auto& [step, path] : list()) {
    try {
      Checkpoint checkpoint = read_checkpoint(path);
      if (checkpoint.steps != step || checkpoint.trials.empty()) {
        throw InputError(shown(path) + ": it does not hold the training state of that step.");
      }
      // Out of the way, so that they neither count as a generation nor are ever deleted.
      for (const auto& [file, complaint] : damaged) {
        std::error_code error;
        fs::rename(file, file.string() + ".damaged", error);
        check_written(file, error);
        logger.warn(fmt::format("{} cannot be read. It is set aside as .damaged, and {} is used.",
                                shown(file), path.filename().string()));
      }
      newest_ = path;
      return checkpoint;
    } catch (const NewerFormatError&) {
      throw;
    } catch (const InputError& error) {
      damaged.emplace_back(path, error);
    }
  }
  if (!damaged.empty()) {
    throw InputError(shown(folder_), "no checkpoint here can be used",
                     fmt::format("Restore one from a copy, or start again with --fresh. ({})",
                                 damaged.front().second.what()));
  }
  if (std::error_code error; fs::exists(run_.model(), error)) {
    throw InputError(shown(folder_), "the checkpoints to go on from are gone",
                     "Start a new run from its model.h5 with model.init_from, or add --fresh.");
  }
  logger.note("The last start left no checkpoint, so this one begins at step 0.");
  return std::nullopt;
}

void Checkpoints::save(size_t step, std::function<std::string()> encode, size_t keep) {
  finish();
  writing_ = std::async(std::launch::async, [this, step, keep, encode = std::move(encode)] {
    try {
      write(step, encode(), keep);
    } catch (...) {
      failed_ = true;
      throw;
    }
  });
}

void Checkpoints::finish() {
  if (writing_.valid()) {
    writing_.get();
  }
}

void Checkpoints::write(size_t step, std::string_view bytes, size_t keep) {
  run_.confirm_claim();
  const fs::path path = folder_ / checkpoint_name(step);
  write_atomically(path, bytes);
  newest_ = path;
  size_t count = 0;
  for (const auto& [old_step, old] : list()) {
    if (++count > keep) {
      std::error_code ignored;  // One file too many does no harm.
      fs::remove(old, ignored);
    }
  }
}

}  // namespace mlptrain
