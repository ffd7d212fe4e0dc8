#pragma once

#include <string>
#include "base/range.hpp"

namespace mlptrain::linalg {

/// The address of a BLAS or LAPACK symbol. As with linking, one that the process already has, as
/// from LD_PRELOAD, comes before OpenBLAS's, which the first call loads. Throws if there is none.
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
