#include "nn/activation.hpp"

#include <cmath>
#include <numbers>

namespace mlptrain {

Activated activate(Activation activation, double input) {
  switch (activation) {
    case Activation::relu:
      return {input < 0 ? 0 : input, input > 0 ? 1.0 : 0.0};
    case Activation::leaky_relu:
      return input > 0 ? Activated{input, 1} : Activated{leaky_slope * input, leaky_slope};
    case Activation::tanh: {
      const double value = std::tanh(input);
      return {value, 1 - value * value};
    }
    case Activation::gelu: {
      const double below = std::erfc(-input / std::numbers::sqrt2) / 2;
      const double density = std::exp(-input * input / 2) / std::sqrt(2 * std::numbers::pi);
      return {input * below, below + input * density};
    }
    case Activation::silu: {
      const double gate = 1 / (1 + std::exp(-input));
      return {input * gate, gate * (1 + input * (1 - gate))};
    }
  }
  __builtin_unreachable();
}

}  // namespace mlptrain
