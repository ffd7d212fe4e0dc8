#include "doctor/facts.hpp"

#include <sched.h>
#include <unistd.h>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>
#include "base/machine.hpp"
#include "base/text.hpp"
#include "kernels/onednn/probe.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::doctor {
namespace {

#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
constexpr bool is_optimised = true;
#else
constexpr bool is_optimised = false;
#endif

size_t whole_number(const std::string& text) {
  return static_cast<size_t>(std::max(0L, std::strtol(text.c_str(), nullptr, 10)));
}

// Of those that are set, the first with the largest number.
std::optional<EnvironmentVariable> find_variable(std::initializer_list<const char*> names) {
  std::optional<EnvironmentVariable> found;
  for (const char* name : names) {
    const std::string value = environment(name);
    if (!value.empty() && (!found || whole_number(value) > whole_number(found->value))) {
      found = {name, value};
    }
  }
  return found;
}

std::string cpu_model() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (line.starts_with("model name") || line.starts_with("CPU part")) {
      return (line[0] == 'C' ? "Arm part " : "") +
             std::string(trim(line.substr(line.find(':') + 1)));
    }
  }
  return "unknown";
}

size_t hardware_threads() {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof(mask), &mask) == 0 ? CPU_COUNT(&mask) : 1;
}

// A launcher binds its ranks, but not itself. A temporary thread adopts the launcher's affinity
// mask to count its cores.
size_t cores_of_launcher(size_t threads_per_core) {
  size_t cores = 0;
  std::thread([&] {
    cpu_set_t mask;
    if (sched_getaffinity(getppid(), sizeof(mask), &mask) == 0 &&
        sched_setaffinity(0, sizeof(mask), &mask) == 0) {
      cores = allowed_cores().size();
    }
  }).join();
  const size_t granted = whole_number(environment("SLURM_CPUS_ON_NODE")) / threads_per_core;
  return granted > 0 ? std::min(cores, granted) : cores;
}

}  // namespace

size_t Facts::asked_threads() const {
  return threads ? whole_number(threads->value) : 0;
}

bool Facts::has_too_many_threads() const {
  const double room = share.host_cores * static_cast<double>(threads_per_core);
  return asked_threads() > 1 &&
         static_cast<double>(asked_threads() * share.ranks) > std::ceil(std::min(room, quota));
}

Facts quick_facts(const Site& site) {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::current_path(ignored);
  const size_t cores = allowed_cores().size();
  const size_t threads_per_core = std::max<size_t>(1, hardware_threads() / cores);
  const bool is_launched = site.world.size() > 1 || find_variable({"PMIX_RANK", "PMI_RANK"});
  std::error_code no_shm;
  const std::filesystem::space_info shm = std::filesystem::space("/dev/shm", no_shm);
  return {.host = host_name(),
          .cpu = cpu_model(),
          .unit = cpu_vector_unit(),
          .share = site.share,
          .cores_in_mask = cores,
          .threads_per_core = threads_per_core,
          .quota = group_limits().cores,
          .launcher_cores = is_launched ? cores_of_launcher(threads_per_core) : 0,
          .threads = find_variable({"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"}),
          .blas_kernel = find_variable({"OPENBLAS_CORETYPE"}),
          .onednn_unit = onednn::vector_unit(),
          .onednn_cap = find_variable({"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"}),
          .is_debug_build = !is_optimised,
          .shared_memory_bytes = no_shm ? 0 : static_cast<double>(shm.available),
          .windows_folder = is_on_windows_drive(folder) ? folder : ""};
}

void add_blas(Facts& facts) {
  try {
    facts.blas = own_blas();
  } catch (const Error& error) {
    facts.blas_error = error.what();
  }
}

bool is_on_windows_drive(const std::filesystem::path& folder, const std::filesystem::path& root) {
  std::string release;
  std::getline(std::ifstream(root / "proc/sys/kernel/osrelease"), release);
  if (lower_case(release).find("microsoft") == std::string::npos) {
    return false;
  }
  // A later mount hides an earlier one.
  bool is_windows = false;
  std::ifstream mounts(root / "proc/mounts");
  for (std::string line; std::getline(mounts, line);) {
    std::string device;
    std::string point;
    std::string type;
    std::istringstream(line) >> device >> point >> type;
    if (point == "/" || (folder.string() + '/').starts_with(point + '/')) {
      is_windows = type == "9p" || type == "drvfs" || type == "virtiofs";
    }
  }
  return is_windows;
}

}  // namespace mlptrain::doctor
