#include "linalg/library.hpp"

#include <dlfcn.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <filesystem>
#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::linalg {
namespace {

// OpenBLAS maps a buffer for each core as it loads, and if that fails it tries again for ever.
void require_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return;
  }
  const size_t bytes = (2 * static_cast<size_t>(omp_get_num_procs()) + 1) << 27;
  void* trial = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (trial == MAP_FAILED) {
    throw RunError("OpenBLAS",
                   "its buffers take " + format_bytes(static_cast<double>(bytes)) +
                       " of address space, which the limit does not leave",
                   "Raise 'ulimit -v', or run on fewer cores.");
  }
  munmap(trial, bytes);
}

void* open_openblas() {
  require_address_space();
  const std::filesystem::path built_with = MLPTRAIN_OPENBLAS;
  for (const auto& path : {built_with, built_with.filename()}) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      return library;
    }
  }
  throw RunError(built_with, std::string("OpenBLAS cannot be loaded (") + dlerror() + ")",
                 "Install it, or add its folder to LD_LIBRARY_PATH.");
}

void* openblas() {
  static void* const library = open_openblas();
  return library;
}

int openblas_threads() {
  static const auto get = reinterpret_cast<int (*)()>(find_symbol("openblas_get_num_threads"));
  return get();
}

void set_threads(int blas, int openmp) {
  static const auto set = reinterpret_cast<void (*)(int)>(find_symbol("openblas_set_num_threads"));
  // Inside a parallel region OpenBLAS keeps to one thread, and other threads may be in it.
  if (omp_in_parallel() == 0) {
    set(blas);
    omp_set_num_threads(openmp);
  }
}

}  // namespace

void load_library() {
  openblas();
}

void* find_symbol(const std::string& name) {
  for (void* library : {static_cast<void*>(RTLD_DEFAULT), openblas()}) {
    if (void* symbol = dlsym(library, name.c_str())) {
      return symbol;
    }
  }
  throw RunError(MLPTRAIN_OPENBLAS, "it has no routine " + name,
                 "Use an OpenBLAS that was built with LAPACK.");
}

BlasThreads::BlasThreads(size_t count)
    : openmp_before_(omp_get_max_threads()), openblas_before_(openblas_threads()) {
  set_threads(static_cast<int>(count), static_cast<int>(count));
}

BlasThreads::~BlasThreads() {
  set_threads(openblas_before_, openmp_before_);
}

}  // namespace mlptrain::linalg
