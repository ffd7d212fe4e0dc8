// Measures what the hardware can do, for the benchmark to hold our speed against.
//
//   mlptrain_yardstick peak      GFLOP/s of independent fused multiply-adds on one core
//   mlptrain_yardstick sgemm     GFLOP/s of OpenBLAS on square float32 matrices of size 1024
//   mlptrain_yardstick latency   nanoseconds for a cache line to go from one core to another

#include <fmt/format.h>

#include <atomic>
#include <string_view>
#include <thread>

#include "base/clock.hpp"
#include "kernels/simd/target.hpp"
#include "linalg/blas.hpp"
#include "linalg/library.hpp"

namespace mlptrain {
namespace {

// Repeats `work`, which returns how much it did, for a fifth of a second.
template <class Work>
double per_second(const Work& work) {
  work();
  const Stopwatch watch;
  double done = 0;
  while (watch.seconds() < 0.2) {
    done += work();
  }
  return done / watch.seconds();
}

double peak() {
  return per_second(simd::multiply_adds) / 1e9;
}

double sgemm() {
  using namespace linalg;
  constexpr size_t size = 1024;
  const BlasThreads one(1);
  const Matrix<float> factor(size, size);
  const Matrix<float> result(size, size);
  std::ranges::fill(factor.values(), 0.5F);
  const auto work = [&] {
    multiply(factor, Op::plain, factor, Op::plain, result);
    return 2.0 * size * size * size;
  };
  return per_second(work) / 1e9;
}

double latency() {
  enum Turn { mine, theirs, over };
  std::atomic<Turn> turn = mine;
  std::thread partner([&] {
    for (Turn seen = mine; seen != over; seen = turn.load()) {
      if (seen == theirs) {
        turn.store(mine, std::memory_order_release);
      }
    }
  });
  const auto volley = [&] {
    constexpr int trips = 100;
    for (int trip = 0; trip < trips; ++trip) {
      turn.store(theirs, std::memory_order_release);
      while (turn.load() != mine) {
      }
    }
    return 2.0 * trips;
  };
  const double transfers = per_second(volley);
  turn = over;
  partner.join();
  return 1e9 / transfers;
}

}  // namespace
}  // namespace mlptrain

int main(int argc, char** argv) {
  using namespace mlptrain;
  const std::string_view what = argc == 2 ? argv[1] : "";
  if (what != "peak" && what != "sgemm" && what != "latency") {
    fmt::print(stderr, "usage: mlptrain_yardstick peak|sgemm|latency\n");
    return 2;
  }
  fmt::print("{}\n", what == "peak" ? peak() : what == "sgemm" ? sgemm() : latency());
}
