#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/range.hpp"

namespace mlptrain {

/// What the control groups of this process allow. Infinite where they set no limit.
struct GroupLimits {
  double cores;
  double memory_bytes;
};

/// Reads cgroup versions 1 and 2, up to the top of the hierarchy. Tests pass a `root` of their own.
GroupLimits group_limits(const std::filesystem::path& root = "/");

/// The physical cores in this process's affinity mask, each named by its first hardware thread.
/// A second hardware thread shares its core's multipliers, so it does not count.
std::vector<size_t> allowed_cores();

/// The bytes that this process can hope to allocate and use, beyond what it has.
double usable_memory();

std::string host_name();

/// A variable of the environment, or an empty text.
std::string environment(const char* name);

struct ProcessState {
  char state;              ///< As `ps` shows it.
  std::string start_time;  ///< With the pid, it identifies a process even if pids are reused.
  bool has_terminal = false;
};

/// Nothing if this host has no such process.
std::optional<ProcessState> process_state(long id);

}  // namespace mlptrain
