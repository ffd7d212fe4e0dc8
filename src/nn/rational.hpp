#pragma once

#include <array>
#include <cstddef>

/// Minimax fits that stand in for the smooth activations in float32. They need one division and no
/// table, branch or integer, so they vectorise in exported code. The kernels use that for GELU.
namespace mlptrain {

/// `t * numerator(t^2) / denominator(t^2)`, where t is x clamped to `limit` on both sides.
/// Coefficients start with the constant term.
template <std::size_t Terms>
struct OddRational {
  float limit;
  std::array<float, Terms> numerator;
  std::array<float, Terms> denominator;

  /// The function f(x / 2) / 2.
  [[nodiscard]] constexpr OddRational halved() const {
    OddRational result = *this;
    result.limit *= 2;
    float power = 1;
    for (std::size_t i = 0; i < Terms; ++i, power /= 4) {
      result.numerator[i] *= power / 4;
      result.denominator[i] *= power;
    }
    return result;
  }
};

inline constexpr OddRational<5> rational_tanh{
    9.0F,
    {0.999999906F, 0.13373196F, 0.00348657992F, 2.04717996e-5F, 1.31841837e-8F},
    {1.0F, 0.467064929F, 0.0258419716F, 0.000327138223F, 7.70264647e-7F}};

/// The logistic function, less one half.
inline constexpr OddRational<5> rational_logistic = rational_tanh.halved();

/// The normal distribution function, less one half.
inline constexpr OddRational<7> rational_normal{
    5.6F,
    {0.398942192F, 0.0485050624F, 0.0062170531F, 0.000360990249F, 1.58398811e-5F, 3.00627957e-7F,
     7.41882177e-10F},
    {1.0F, 0.288249692F, 0.0386270642F, 0.00311169369F, 0.000161458591F, 5.06960248e-6F,
     4.4544456e-8F}};

/// In place of that one's numerator, this gives the derivative of GELU, less one half.
inline constexpr std::array gelu_slope_numerator{0.797881994F,    -0.0359615504F, 0.0139870746F,
                                                 -3.44729626e-5F, 2.75119011e-5F, 1.12495525e-7F,
                                                 2.02699139e-9F};

}  // namespace mlptrain
