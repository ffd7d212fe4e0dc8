#pragma once

#include <cstdint>
#include "base/range.hpp"

namespace mlptrain {

/// The dropout mask: a pure function of the row's key and the unit's number,
/// counted through all hidden layers. So no rank count or back end can change it.
struct Dropout {
  explicit Dropout(double rate)
      : threshold(static_cast<std::int32_t>(rate * 0x1p24)),
        gain(static_cast<float>(1 / (1 - rate))) {}

  // A golden-ratio stride, and the two multipliers of MurmurHash3's last stage.
  static constexpr std::uint32_t stride = 0x9e3779b9;
  static constexpr std::uint32_t first_factor = 0x85ebca6b;
  static constexpr std::uint32_t second_factor = 0xc2b2ae35;

  /// 0 for a dropped unit, and else 1 / (1 - rate).
  [[nodiscard]] float factor(std::uint32_t key, size_t unit) const {
    std::uint32_t bits = key + static_cast<std::uint32_t>(unit) * stride;
    bits = (bits ^ bits >> 16) * first_factor;
    bits = (bits ^ bits >> 13) * second_factor;
    return static_cast<std::int32_t>(bits >> 8) < threshold ? 0 : gain;
  }

  std::int32_t threshold;
  float gain;
};

}  // namespace mlptrain
