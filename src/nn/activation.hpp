#pragma once

#include <array>
#include <cstddef>

namespace mlptrain {

enum class Activation {
  relu,
  leaky_relu,  ///< With `leaky_slope` below zero.
  tanh,
  gelu,  ///< x times the normal distribution function of x, not its approximation by tanh.
  silu,  ///< x / (1 + exp(-x))
};

inline constexpr double leaky_slope = 0.01;

/// As configs and files spell them.
inline constexpr std::array activation_names{"relu", "leaky_relu", "tanh", "gelu", "silu"};

constexpr const char* activation_name(Activation activation) {
  return activation_names.at(static_cast<std::size_t>(activation));
}

struct Activated {
  double value;
  double slope;
};

/// In double precision, one value at a time.
Activated activate(Activation activation, double input);

}  // namespace mlptrain
