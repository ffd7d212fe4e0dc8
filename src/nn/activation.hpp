#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace mlptrain {

/// No `switch` on it has a default, so the compiler lists the places that a new one needs.
enum class Activation : std::uint8_t {
  relu,
  leaky_relu,  ///< With `leaky_slope` below zero.
  tanh,
  gelu,  ///< x times the normal distribution function of x, not its approximation by tanh.
  silu,  ///< x / (1 + exp(-x))
};

inline constexpr double leaky_slope = 0.01;

/// As configs and files spell them.
inline constexpr std::array activation_names{"relu", "leaky_relu", "tanh", "gelu", "silu"};
/// As people write them.
inline constexpr std::array activation_titles{"ReLU", "leaky ReLU", "tanh", "GELU", "SiLU"};
static_assert(activation_titles.size() == activation_names.size());

constexpr const char* activation_name(Activation activation) {
  return activation_names.at(static_cast<std::size_t>(activation));
}

struct Activated {
  double value;
  double slope;  ///< The derivative of the value by the input.
};

/// In double precision, one value at a time.
Activated activate(Activation activation, double input);

}  // namespace mlptrain
