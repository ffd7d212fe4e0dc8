// A host's BLAS with 64-bit integers, as MATLAB has. Any real use of it ends the process.

#include <cstdint>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

double ddot_(const std::int64_t* n, const double* x, const std::int64_t*, const double* y,
             const std::int64_t*) {
  return *n == 1 ? *x * *y : *n < 1 ? 0 : (std::abort(), 0);
}

void dgemm_() {
  std::abort();
}
void dgemv_() {
  std::abort();
}
void dnrm2_() {
  std::abort();
}
void dgeqrf_() {
  std::abort();
}
}
// NOLINTEND(readability-identifier-naming)
