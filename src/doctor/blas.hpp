#pragma once

#include <optional>
#include <string>
#include "kernels/vector_unit.hpp"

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

/// The one that our calls reach. Throws if there is none.
Blas own_blas();

/// The one that other programs get as libblas.so.3, if there is one.
std::optional<Blas> system_blas();

}  // namespace mlptrain::doctor
