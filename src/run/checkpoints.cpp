#include "run/checkpoints.hpp"

#include <fmt/format.h>

#include <charconv>

#include "formats/files.hpp"
#include "formats/model_file.hpp"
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

bool Checkpoints::load_newest(const Load& load, Observer& observer) {
  std::vector<fs::path> damaged;
  std::vector<std::string> complaints;
  for (const auto& [step, path] : list()) {
    try {
      if (load(path) != step) {
        throw InputError(shown(path) + ": it does not hold the training state of that step.");
      }
      // Out of the way, so that they neither count as a generation nor are ever deleted.
      for (size_t i = 0; i < damaged.size(); ++i) {
        std::error_code error;
        fs::rename(damaged[i], damaged[i].string() + ".damaged", error);
        check_written(damaged[i], error);
        observer.warn(fmt::format("{} It is set aside as .damaged, and {} is used.", complaints[i],
                                  path.filename().string()));
      }
      newest_ = path;
      return true;
    } catch (const NewerFormatError&) {
      throw;
    } catch (const InputError& error) {
      const std::string_view message = error.what();
      damaged.push_back(path);
      complaints.emplace_back(message.substr(0, message.find(". ", shown(path).size())));
      complaints.back() += complaints.back().ends_with('.') ? "" : ".";
    }
  }
  if (!damaged.empty()) {
    throw InputError(shown(folder_), "no checkpoint here can be used",
                     complaints.front() + " Restore one from a copy, or start again with --fresh.");
  }
  if (std::error_code error; fs::exists(run_.model(), error)) {
    throw InputError(shown(folder_), "the checkpoints to go on from are gone",
                     "Start a new run from its model.h5 with model.init_from, or add --fresh.");
  }
  observer.note("The last start left no checkpoint, so this one begins at step 0.");
  return false;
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

void Checkpoints::wait() const {
  if (writing_.valid()) {
    writing_.wait();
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
