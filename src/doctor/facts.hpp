#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include "kernels/vector_unit.hpp"
#include "parallel/topology.hpp"

namespace mlptrain::doctor {

/// A BLAS library in this process.
struct Blas {
  void* sgemm = nullptr;
  std::string file;  ///< With links followed.
  std::string name;  ///< Such as "OpenBLAS 0.3.21".
  bool is_reference = false;
  // Only OpenBLAS tells these.
  std::string kernel;
  std::string threading;
  VectorUnit unit = VectorUnit::unknown;
};

/// A variable of the environment that is set.
struct EnvironmentVariable {
  std::string name;
  std::string value;
};

/// Float32 GFLOP/s, on one core unless said otherwise. Zero if not measured.
struct Speeds {
  double peak = 0;       ///< Of multiply-adds, at best.
  double sustained = 0;  ///< The same over a fifth of a second, with whatever else runs.
  double blas = 0;
  double system_blas = 0;
  double onednn = 0;
  double blas_on_own_cores = 0;  ///< With a thread for each core, and
  double blas_as_asked = 0;      ///< with as many as the environment asks for.
};

/// What one rank knows about its machine. The checks look at nothing else.
struct Facts {
  std::string host;
  std::string cpu;
  VectorUnit unit = VectorUnit::unknown;

  HostShare share;
  size_t cores_in_mask = 1;
  size_t threads_per_core = 1;
  double quota = 0;           ///< The control group's, in cores. Infinite if it sets none.
  size_t launcher_cores = 0;  ///< What the ranks on this host could have. Zero without a launcher.
  std::optional<EnvironmentVariable> threads;  ///< The variable that asks for the most.

  std::optional<Blas> blas;
  std::string blas_error;
  std::optional<Blas> system_blas;
  std::optional<EnvironmentVariable> blas_kernel;
  VectorUnit onednn_unit = VectorUnit::unknown;
  std::optional<EnvironmentVariable> onednn_cap;
  std::string onednn_implementation;

  bool is_debug_build = false;
  double shared_memory_bytes = 0;
  std::string windows_folder;  ///< The working folder, if WSL keeps it on a Windows drive.

  Speeds speeds;

  [[nodiscard]] size_t asked_threads() const;
  [[nodiscard]] bool has_too_many_threads() const;
};

/// The facts that need no timing. It does not load the BLAS.
Facts quick_facts(const Site& site);

/// Loads our BLAS, and adds it or the reason why it is missing.
void add_blas(Facts& facts);

/// The BLAS that other programs get as libblas.so.3, if there is one.
std::optional<Blas> system_blas();

/// Whether this is WSL and `folder` lies on a Windows drive. Tests pass a `root` of their own.
bool is_on_windows_drive(const std::filesystem::path& folder,
                         const std::filesystem::path& root = "/");

}  // namespace mlptrain::doctor
