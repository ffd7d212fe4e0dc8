#include "base/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <limits>
#include <set>
#include <sstream>

namespace mlptrain {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

// Kernels write "max" or -1 for no limit.
double read_limit(std::istream& file) {
  double value = 0;
  return file >> value && value > 0 ? value : unlimited;
}

double read_limit(const fs::path& path) {
  std::ifstream file(path);
  return read_limit(file);
}

double cores_from(double quota, double period) {
  return quota == unlimited || period == unlimited ? unlimited : quota / period;
}

void tighten(GroupLimits& limits, const fs::path& group) {
  std::ifstream cpu_max(group / "cpu.max");
  const double quota = read_limit(cpu_max);
  limits.cores = std::min({limits.cores, cores_from(quota, read_limit(cpu_max)),
                           cores_from(read_limit(group / "cpu.cfs_quota_us"),
                                      read_limit(group / "cpu.cfs_period_us"))});
  limits.memory_bytes = std::min({limits.memory_bytes, read_limit(group / "memory.max"),
                                  read_limit(group / "memory.limit_in_bytes")});
}

double available_memory() {
  std::ifstream file("/proc/meminfo");
  for (std::string word; file >> word;) {
    if (word == "MemAvailable:") {
      return read_limit(file) * 1024;
    }
  }
  return unlimited;
}

}  // namespace

GroupLimits group_limits(const fs::path& root) {
  GroupLimits limits{unlimited, unlimited};
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    tighten(limits, group);
    for (const fs::path& part : fs::path(path).relative_path()) {
      group /= part;
      tighten(limits, group);
    }
  }
  return limits;
}

// Reads one file for each allowed CPU. hwloc 2.9 loads its plugins and surveys the whole machine,
// which made `predict` on 1,030 rows take 1.11 times as long, on only two cores.
std::vector<size_t> allowed_cores() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) != 0) {
    return {0};
  }
  std::set<size_t> cores;
  for (size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) {
      std::ifstream siblings(
          fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
      size_t first = 0;
      cores.insert(siblings >> first ? first : cpu);
    }
  }
  return {cores.begin(), cores.end()};
}

double usable_memory() {
  double mapped_pages = 0;
  double resident_pages = 0;
  double shared_pages = 0;  // Those of files can be dropped.
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages >> shared_pages;
  const auto page = static_cast<double>(getpagesize());
  double bytes = std::min(available_memory(),
                          group_limits().memory_bytes - (resident_pages - shared_pages) * page);
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    bytes = std::min(bytes, static_cast<double>(address_space.rlim_cur) - mapped_pages * page);
  }
  return std::max(0.0, bytes);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<ProcessState> process_state(long id) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), line);
  std::istringstream fields(
      line.substr(line.rfind(')') + 1));  // The name before it may have spaces.
  ProcessState process{};
  fields >> process.state;
  for (int field = 4; field <= 22; ++field) {
    fields >> process.start_time;
    process.has_terminal = field == 7 ? process.start_time != "0" : process.has_terminal;
  }
  return fields ? std::optional(process) : std::nullopt;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace mlptrain
