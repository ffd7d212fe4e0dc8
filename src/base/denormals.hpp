#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace mlptrain {

/// While it lives, this thread rounds to nearest, traps on nothing, and treats denormal numbers as
/// zero. Adam's moments decay into that range late in a run, where some CPUs take a hundred times
/// longer for each operation.
class FlushDenormals {
 public:
  FlushDenormals() { write(flush_mode); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { write(saved_); }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t flush_mode = 0x9FC0;  // MXCSR: FTZ, DAZ, and all traps masked
  static std::uint64_t read() {
    return _mm_getcsr();
  }
  static void write(std::uint64_t mode) {
    _mm_setcsr(static_cast<unsigned>(mode));
  }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush_mode = 1U << 24;  // FZ in FPCR
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) {
    asm volatile("msr fpcr, %0" : : "r"(mode));
  }
#else
#error "mlptrain supports x86-64 and 64-bit Arm"
#endif

  std::uint64_t saved_ = read();
};

}  // namespace mlptrain
