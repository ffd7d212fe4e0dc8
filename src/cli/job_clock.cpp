#include "cli/job_clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>
#include <sstream>

#include "base/machine.hpp"
#include "study/run.hpp"

namespace mlptrain::cli {
namespace {

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Nothing if SLURM does not answer, and 0 if the job has no end or is gone.
std::optional<double> ask_for_end() {
  const size_t job = std::strtoul(environment("SLURM_JOB_ID").c_str(), nullptr, 10);
  // With two ids, a job that SLURM has forgotten is no error.
  const std::string command = fmt::format(
      "env -u SQUEUE_ACCOUNT -u SQUEUE_PARTITION -u SQUEUE_USERS SLURM_TIME_FORMAT=%s timeout {1} "
      "squeue --all --noheader --states=all --jobs={0},{0} --format='%A %e' 2>/dev/null",
      job, Request::seconds_to_ask);
  FILE* const pipe = job > 0 ? popen(command.c_str(), "r") : nullptr;
  if (pipe == nullptr) {
    return std::nullopt;
  }
  double end = 0;
  for (std::array<char, 128> line{}; std::fgets(line.data(), line.size(), pipe) != nullptr;) {
    std::istringstream words(line.data());
    if (size_t id = 0; words >> id && id == job) {  // An array's own id lists all of its tasks.
      words >> end;
    }
  }
  return pclose(pipe) == 0 ? std::optional(end) : std::nullopt;
}

}  // namespace

void JobClock::plan_for(double end) {
  const double left = end - seconds_since_1970();
  end_ = end;
  save_at_ = left > 0 ? end - std::clamp(left / 10, 1.0, 120.0) : HUGE_VAL;
}

double JobClock::operator()() {
  if (!end_) {
    const double named = std::strtod(environment("SLURM_JOB_END_TIME").c_str(), nullptr);
    const bool has_passed = named > 0 && named <= seconds_since_1970();
    plan_for(has_passed ? ask_for_end().value_or(0) : named);
    if (has_passed && save_at_ == HUGE_VAL) {
      logger_.note("SLURM_JOB_END_TIME has passed, so it is an earlier job's and is ignored.");
    }
  } else if (seconds_since_1970() >= save_at_) {
    if (const std::optional<double> end = ask_for_end(); end && (*end > *end_ || *end < save_at_)) {
      plan_for(*end);
      logger_.note("The job does not end when it was due to, so the run goes on.");
    }
  }
  return save_at_ - seconds_since_1970();
}

}  // namespace mlptrain::cli
