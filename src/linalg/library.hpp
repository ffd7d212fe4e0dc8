#pragma once

#include <string>
#include "base/range.hpp"

namespace mlptrain::linalg {

/// Loads OpenBLAS now, and throws if it is missing. Any other call here also does so.
void load_library();

/// The address of a BLAS or LAPACK symbol. One from LD_PRELOAD comes before OpenBLAS's, if it takes
/// 32-bit integers. Throws if there is none.
void* find_symbol(const std::string& name);

/// While it lives, BLAS calls from this thread use `count` threads.
class BlasThreads {
 public:
  explicit BlasThreads(size_t count);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  int openmp_before_;
  int openblas_before_;
};

}  // namespace mlptrain::linalg
