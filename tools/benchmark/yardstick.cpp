// Measures what the hardware can do, for the benchmark to hold our speed against.
//
//   mlptrain_yardstick peak      GFLOP/s of independent fused multiply-adds on one core
//   mlptrain_yardstick sgemm     GFLOP/s of OpenBLAS on square float32 matrices of size 1024
//   mlptrain_yardstick latency   nanoseconds for a cache line to go from one core to another

#include <fmt/format.h>

#include <atomic>
#include <string_view>
#include <thread>
#include <vector>

#include "base/stopwatch.hpp"
#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "yardstick.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// Returns the number of operations. `value` keeps the compiler from knowing or dropping them.
double multiply_adds(float& value) {
  constexpr size_t chains = 12;
  constexpr size_t rounds = 1'000'000;
  const Vector factor = hn::Set(tag, value);
  Vector sums[chains];
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < chains; ++i) {
    sums[i] = hn::Set(tag, value * static_cast<float>(i));
  }
  for (size_t round = 0; round < rounds; ++round) {
    MLPTRAIN_UNROLL
    for (Vector& sum : sums) {
      sum = hn::MulAdd(sum, factor, factor);
    }
  }
  Vector total = hn::Zero(tag);
  MLPTRAIN_UNROLL
  for (const Vector& sum : sums) {
    total = total + sum;
  }
  value = hn::GetLane(total) / (2 * chains);
  return 2.0 * width * chains * rounds;
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void sgemm_(const char*, const char*, const int*, const int*, const int*, const float*,
                       const float*, const int*, const float*, const int*, const float*, float*,
                       const int*);

namespace mlptrain::simd {
namespace {

HWY_EXPORT(multiply_adds);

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
  float value = 0.5F;
  return per_second([&] { return HWY_DYNAMIC_DISPATCH(multiply_adds)(value); }) / 1e9;
}

double sgemm() {
  const int size = 1024;
  const float one = 1;
  const float zero = 0;
  const std::vector<float> factor(size_t{size} * size, 0.5F);
  std::vector<float> product(factor.size());
  const auto multiply = [&] {
    sgemm_("N", "N", &size, &size, &size, &one, factor.data(), &size, factor.data(), &size, &zero,
           product.data(), &size);
    return 2.0 * size * size * size;
  };
  return per_second(multiply) / 1e9;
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
}  // namespace mlptrain::simd

int main(int argc, char** argv) {
  using namespace mlptrain::simd;
  const std::string_view what = argc == 2 ? argv[1] : "";
  if (what != "peak" && what != "sgemm" && what != "latency") {
    fmt::print(stderr, "usage: mlptrain_yardstick peak|sgemm|latency\n");
    return 2;
  }
  fmt::print("{}\n", what == "peak" ? peak() : what == "sgemm" ? sgemm() : latency());
}
#endif
