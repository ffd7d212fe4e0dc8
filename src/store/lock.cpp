#include "store/lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

constexpr double pulse_seconds = 2;
constexpr double silence_of_the_dead = 20;
constexpr double seconds_to_die = 2;  // For a holder that was killed a moment ago.
constexpr double poll_seconds = 0.05;

struct Holder {
  std::string host;
  long process = 0;
  std::string start_time;
  std::string job;  // SLURM's, with how often it has been requeued
  long restarts = 0;

  static Holder this_process() {
    const std::string job = environment("SLURM_JOB_ID");
    return {host_name(), getpid(),
            process_state(getpid()).value_or(ProcessState{0, "0"}).start_time,
            job.empty() ? "none" : job,
            std::strtol(environment("SLURM_RESTART_COUNT").c_str(), nullptr, 10)};
  }
  static Holder from(const std::string& text) {
    Holder holder;
    std::istringstream(text) >> holder.host >> holder.process >> holder.start_time >> holder.job >>
        holder.restarts;
    return holder;
  }
  [[nodiscard]] std::string text() const {
    return fmt::format("{} {} {} {} {}\n", host, process, start_time, job, restarts);
  }
};

std::string contents_of(const fs::path& path) {
  std::string text(1024, '\0');
  text.resize(
      std::ifstream(path).read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  return text;
}

bool is_known_dead(const Holder& holder, bool has_flock) {
  const Holder us = Holder::this_process();
  if (holder.job == us.job && holder.restarts < us.restarts) {
    return true;
  }
  const std::optional<ProcessState> process = process_state(holder.process);
  return holder.host == us.host && (has_flock || !process || process->state == 'Z' ||
                                    process->start_time != holder.start_time);
}

// It compares no clocks, because those of two nodes need not agree.
bool falls_silent(const fs::path& path, const std::string& contents) {
  for (const Stopwatch watch; watch.seconds() < silence_of_the_dead; sleep_seconds(poll_seconds)) {
    if (contents_of(path) != contents) {
      return !fs::exists(path);
    }
  }
  return true;
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder)
    : path_(folder / ".mlptrain-lock"),
      folder_(folder, O_RDONLY | O_DIRECTORY),
      holder_(Holder::this_process().text()) {
  bool has_flock = false;
  for (const Stopwatch watch; !has_flock; sleep_seconds(has_flock ? 0 : poll_seconds)) {
    has_flock = flock(folder_.number(), LOCK_EX | LOCK_NB) == 0;
    if (!has_flock && errno != EWOULDBLOCK) {
      break;
    }
    if (!has_flock && watch.seconds() > seconds_to_die) {
      refuse();
    }
  }
  take_file(has_flock);
  pulse_ = std::make_unique<PeriodicTimer>(pulse_seconds, [this, beats = size_t{0}]() mutable {
    // A disk that fails is reported by the next checkpoint.
    const std::string beat = fmt::format("{}\n", ++beats);
    if (pwrite(file_->number(), beat.data(), beat.size(), static_cast<off_t>(holder_.size())) > 0) {
      fdatasync(file_->number());  // Only then do other nodes see it.
    }
  });
}

void FolderLock::take_file(bool has_flock) {
  std::error_code error;
  if (fs::exists(path_, error)) {
    const std::string contents = contents_of(path_);
    const Holder holder = Holder::from(contents);
    if (!is_known_dead(holder, has_flock) &&
        (holder.host == host_name() || !falls_silent(path_, contents))) {
      refuse();
    }
    if (contents_of(path_) == contents) {
      fs::remove(path_, error);
    }
  }
  try {
    file_ =
        std::make_unique<FileDescriptor>(path_, O_WRONLY | O_CREAT | O_EXCL, path_.parent_path());
    file_->write(holder_);
  } catch (const RunError&) {
    if (file_) {
      fs::remove(path_, error);
    } else if (fs::exists(path_, error) &&
               !is_known_dead(Holder::from(contents_of(path_)), has_flock)) {
      refuse();
    }
    throw;
  }
}

FolderLock::~FolderLock() {
  pulse_.reset();
  if (std::error_code ignored; is_ours()) {
    fs::remove(path_, ignored);
  }
}

bool FolderLock::is_ours() const {
  return contents_of(path_).starts_with(holder_);
}

void FolderLock::confirm() const {
  const std::string contents = contents_of(path_);
  if (!contents.empty() && !contents.starts_with(holder_)) {
    throw RunError(shown(path_.parent_path()), "another mlptrain has taken over this run",
                   "Leave it to that one.");
  }
}

void FolderLock::refuse() const {
  const Holder holder = Holder::from(contents_of(path_));
  throw InputError(shown(path_.parent_path()),
                   "another mlptrain is writing to this run" +
                       (holder.process > 0
                            ? fmt::format(" (process {} on {})", holder.process, quote(holder.host))
                            : ""),
                   "Wait for it to end, or choose another folder with --output.");
}

}  // namespace mlptrain
