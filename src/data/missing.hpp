#pragma once

#include <array>

namespace mlptrain {

/// What becomes of a row that lacks a value.
enum class Missing {
  error,
  drop,  ///< It is left out, or its prediction is NaN.
  mean,  ///< An input gets its mean over the training rows. A row that lacks a target is left out.
};

/// As configs and files spell them.
inline constexpr std::array missing_names{"error", "drop", "mean"};

}  // namespace mlptrain
