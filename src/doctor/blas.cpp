#include "doctor/blas.hpp"

#include <dlfcn.h>
#include <array>
#include <filesystem>
#include "base/text.hpp"
#include "linalg/library.hpp"

namespace mlptrain::doctor {
namespace {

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

Blas own_blas() {
  return identify(linalg::find_symbol("sgemm_"));
}

std::optional<Blas> system_blas() {
  void* library = dlopen("libblas.so.3", RTLD_LAZY | RTLD_LOCAL);
  void* sgemm = library != nullptr ? dlsym(library, "sgemm_") : nullptr;
  return sgemm != nullptr ? std::optional(identify(sgemm)) : std::nullopt;
}

}  // namespace mlptrain::doctor
