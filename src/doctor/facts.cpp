#include "doctor/facts.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>
#include <array>
#include <cmath>
#include <fstream>
#include <sstream>
#include <thread>
#include "base/machine.hpp"
#include "base/text.hpp"
#include "kernels/onednn/probe.hpp"
#include "linalg/library.hpp"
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

VectorUnit unit_of_kernel(const std::string& kernel) {
  constexpr std::array<std::pair<VectorUnit, std::string_view>, 4> families{{
      {VectorUnit::avx512, " skylakex cooperlake sapphirerapids "},
      {VectorUnit::avx2, " haswell zen excavator "},
      {VectorUnit::avx, " sandybridge bulldozer piledriver steamroller "},
      {VectorUnit::sse,
       " generic katmai coppermine northwood prescott banias atom core2 penryn dunnington nehalem"
       " athlon opteron opteron_sse3 barcelona bobcat nano "},
  }};
  for (const auto& [unit, kernels] : families) {
    if (kernels.find(' ' + lower_case(kernel) + ' ') != std::string_view::npos) {
      return unit;
    }
  }
  return VectorUnit::unknown;
}

template <class Result>
Result ask(void* library, const char* function) {
  return reinterpret_cast<Result (*)()>(dlsym(library, function))();
}

void describe_openblas(void* library, Blas& blas) {
  const std::string config = ask<const char*>(library, "openblas_get_config");
  blas.name = config.substr(0, config.find(' ', config.find(' ') + 1));
  blas.kernel = ask<const char*>(library, "openblas_get_corename");
  blas.unit = unit_of_kernel(blas.kernel);
  const int parallel = ask<int>(library, "openblas_get_parallel");
  blas.threading = parallel == 0 ? "none" : parallel == 1 ? "pthreads" : "OpenMP";
}

// The file's name says little, since any of them can be installed as libblas.so.3.
Blas identify(void* sgemm) {
  Dl_info place{};
  dladdr(sgemm, &place);
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::weakly_canonical(place.dli_fname, ignored);
  Blas blas{.sgemm = sgemm, .file = file};
  void* library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (dlsym(library, "openblas_get_config") != nullptr) {
    describe_openblas(library, blas);
    return blas;
  }
  constexpr std::array<std::array<const char*, 3>, 5> makers{{
      {"MKL", "MKL_Get_Version", "mkl"},
      {"BLIS", "bli_info_get_version_str", "blis"},
      {"FlexiBLAS", "flexiblas_get_version", "flexiblas"},
      {"ATLAS", "ATL_buildinfo", "atlas"},
      {"Arm Performance Libraries", "armplversion", "armpl"},
  }};
  const std::string tail = file.parent_path().filename() / file.filename();
  for (const auto& [name, symbol, word] : makers) {
    if (dlsym(library, symbol) != nullptr || tail.find(word) != std::string::npos) {
      blas.name = name;
      return blas;
    }
  }
  blas.is_reference = file.filename().string().starts_with("libblas.");
  blas.name = blas.is_reference ? "reference BLAS" : "unknown BLAS";
  return blas;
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
    facts.blas = identify(linalg::find_symbol("sgemm_"));
  } catch (const Error& error) {
    facts.blas_error = error.what();
  }
}

std::optional<Blas> system_blas() {
  void* library = dlopen("libblas.so.3", RTLD_LAZY | RTLD_LOCAL);
  void* sgemm = library != nullptr ? dlsym(library, "sgemm_") : nullptr;
  return sgemm != nullptr ? std::optional(identify(sgemm)) : std::nullopt;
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
