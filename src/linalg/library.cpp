#include "linalg/library.hpp"

#include <dlfcn.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include "base/machine.hpp"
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

// Whether a library's BLAS takes 32-bit integers, as we pass them. Read as 64 bits, this length is
// negative, and the product of no numbers is 0.
bool takes_32_bit_integers(void* library) {
  using Integer = std::array<std::int32_t, 2>;
  using Dot =
      double (*)(const Integer*, const double*, const Integer*, const double*, const Integer*);
  const Integer length{1, -1};
  const Integer stride{1, 0};
  const double one = 1;
  const auto dot = reinterpret_cast<Dot>(dlsym(library, "ddot_"));
  return dot != nullptr && dot(&length, &one, &stride, &one, &stride) == 1;
}

// A user may choose a BLAS with LD_PRELOAD. Any other that the host program brings is passed over.
void* preloaded_symbol(const char* name) {
  void* const symbol = environment("LD_PRELOAD").empty() ? nullptr : dlsym(RTLD_DEFAULT, name);
  Dl_info holder{};
  if (symbol == nullptr || dladdr(symbol, &holder) == 0) {
    return nullptr;
  }
  const std::unique_ptr<void, int (*)(void*)> library(
      dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD), dlclose);
  return library && takes_32_bit_integers(library.get()) ? symbol : nullptr;
}

// OpenBLAS's LAPACK reaches its BLAS through the loader, which prefers the host's. So it is bound
// at once, before the host can load one, and to itself if the host already has. Not always, since
// that also takes it away from a host's own malloc.
int binding() {
  const bool host_has_blas =
      std::ranges::any_of(std::array{"dgemm_", "sgemm_", "dgeqrf_"}, [](const char* name) {
        return dlsym(RTLD_DEFAULT, name) != nullptr && preloaded_symbol(name) == nullptr;
      });
  return RTLD_NOW | RTLD_LOCAL | (host_has_blas ? RTLD_DEEPBIND : 0);
}

void* open_openblas() {
  require_address_space();
  const std::filesystem::path built_with = MLPTRAIN_OPENBLAS;
  for (const auto& path : {built_with, built_with.filename()}) {
    if (void* library = dlopen(path.c_str(), binding())) {
      if (!takes_32_bit_integers(library)) {
        throw RunError(path, "this OpenBLAS takes 64-bit integers",
                       "Build mlptrain against one without INTERFACE64.");
      }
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
  for (void* symbol : {preloaded_symbol(name.c_str()), dlsym(openblas(), name.c_str())}) {
    if (symbol != nullptr) {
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
