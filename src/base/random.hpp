#pragma once

#include <cstdint>

namespace mlptrain {

/// What a stream of random numbers is for. The values are part of what a seed means.
enum class Stream : std::uint64_t {
  weights = 1,
  order = 2,
  split = 3,
  builtin_data = 4,
  search = 5,
  dropout = 6
};

/// Counter-based random numbers (SplitMix64): value `i` is a pure function of the key and `i`, so
/// there is no state to save, and any rank can draw any part.
class Random {
 public:
  constexpr Random(std::uint64_t seed, Stream stream)
      : key_(mix(mix(seed + golden) + static_cast<std::uint64_t>(stream))) {}

  /// An independent generator, such as one for each layer or epoch.
  [[nodiscard]] constexpr Random fork(std::uint64_t index) const { return Random(bits(index)); }

  [[nodiscard]] constexpr std::uint64_t bits(std::uint64_t i) const {
    return mix(key_ + (i + 1) * golden);
  }

  /// In [low, high).
  [[nodiscard]] constexpr double uniform(std::uint64_t i, double low, double high) const {
    return low + (high - low) * (static_cast<double>(bits(i) >> 11) * 0x1p-53);
  }

 private:
  static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

  explicit constexpr Random(std::uint64_t key) : key_(key) {}

  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::uint64_t key_;
};

}  // namespace mlptrain
