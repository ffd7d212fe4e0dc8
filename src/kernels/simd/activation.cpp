#include "kernels/simd/activation.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#define HWY_TARGET_INCLUDE "kernels/simd/activation.cpp"
#include "kernels/simd/each_target-inl.hpp"

// Must follow the header above.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// Each activation replaces `value` by its result, and returns the derivative.

HWY_INLINE Vector rectify(Vector& value, float slope_below) {
  const Vector slope =
      hn::IfThenElse(value > hn::Zero(tag), hn::Set(tag, 1.0F), hn::Set(tag, slope_below));
  value = value * slope;
  return slope;
}

HWY_INLINE Vector tanh(Vector& value) {
  value = hn::Tanh(tag, value);
  return hn::NegMulAdd(value, value, hn::Set(tag, 1.0F));
}

// The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, good to 7.5e-8.
HWY_INLINE Vector gelu(Vector& value) {
  constexpr std::array terms{1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F,
                             0.319381530F};
  const Vector one = hn::Set(tag, 1.0F);
  const Vector size = hn::Min(hn::Abs(value), hn::Set(tag, 12.0F));
  const Vector density =
      hn::Exp(tag, size * size * hn::Set(tag, -0.5F)) *
      hn::Set(tag, std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>);
  const Vector t = one / hn::MulAdd(hn::Set(tag, 0.2316419F), size, one);
  Vector tail = hn::Zero(tag);
  for (const float term : terms) {
    tail = (tail + hn::Set(tag, term)) * t;
  }
  tail = tail * density;
  const Vector below = hn::IfThenElse(value < hn::Zero(tag), tail, one - tail);
  const Vector slope = hn::MulAdd(value, density, below);
  value = value * below;
  return slope;
}

HWY_INLINE Vector silu(Vector& value) {
  const Vector one = hn::Set(tag, 1.0F);
  const Vector bound = hn::Set(tag, 80.0F);  // Beyond it, the exponential would overflow.
  const Vector gate = one / (one + hn::Exp(tag, hn::Clamp(hn::Neg(value), hn::Neg(bound), bound)));
  value = value * gate;
  return hn::MulAdd(value, one - gate, gate);
}

HWY_INLINE Vector activate_vector(Activation activation, Vector& value) {
  switch (activation) {
    case Activation::relu:
      return rectify(value, 0);
    case Activation::leaky_relu:
      return rectify(value, static_cast<float>(leaky_slope));
    case Activation::tanh:
      return tanh(value);
    case Activation::gelu:
      return gelu(value);
    case Activation::silu:
      return silu(value);
  }
  __builtin_unreachable();
}

void activate(Activation activation, std::span<float> values, float* slopes) {
  for (size_t i = 0; i < values.size(); i += width) {
    Vector value = hn::LoadU(tag, &values[i]);
    const Vector slope = activate_vector(activation, value);
    hn::StoreU(value, tag, &values[i]);
    if (slopes != nullptr) {
      hn::StoreU(slope, tag, slopes + i);
    }
  }
}

inline constexpr hn::RebindToUnsigned<Tag> bits_tag;
using Bits = hn::Vec<hn::RebindToUnsigned<Tag>>;

// `Dropout::factor`, for a vector of keys and units.
HWY_INLINE Vector factors(const Dropout& dropout, Bits keys, Bits units) {
  const hn::RebindToSigned<Tag> signed_tag;
  Bits bits = keys + units * hn::Set(bits_tag, Dropout::stride);
  bits = hn::Xor(bits, hn::ShiftRight<16>(bits)) * hn::Set(bits_tag, Dropout::first_factor);
  bits = hn::Xor(bits, hn::ShiftRight<13>(bits)) * hn::Set(bits_tag, Dropout::second_factor);
  const auto dropped =
      hn::BitCast(signed_tag, hn::ShiftRight<8>(bits)) < hn::Set(signed_tag, dropout.threshold);
  return hn::IfThenZeroElse(hn::RebindMask(tag, dropped), hn::Set(tag, dropout.gain));
}

HWY_INLINE void apply_factor(const DropoutOperands& operands, size_t at, Vector factor) {
  for (float* array : {operands.values, operands.slopes}) {
    hn::StoreU(hn::LoadU(tag, array + at) * factor, tag, array + at);
  }
}

void dropout_panel(const DropoutOperands& operands, size_t stride) {
  for (size_t unit = 0; unit < operands.units.size(); ++unit) {
    const Bits units = hn::Set(bits_tag, static_cast<std::uint32_t>(operands.units.begin + unit));
    for (size_t row = 0; row < operands.keys.size(); row += width) {
      apply_factor(operands, unit * stride + row,
                   factors(operands.dropout, hn::LoadU(bits_tag, &operands.keys[row]), units));
    }
  }
}

void dropout_rows(const DropoutOperands& operands) {
  const size_t count = operands.units.size();
  for (size_t row = 0; row < operands.keys.size(); ++row) {
    for (size_t unit = 0; unit < count; unit += width) {
      const Bits units =
          hn::Iota(bits_tag, static_cast<std::uint32_t>(operands.units.begin + unit));
      const Vector factor = factors(operands.dropout, hn::Set(bits_tag, operands.keys[row]), units);
      apply_factor(operands, row * count + unit,
                   hn::IfThenElse(hn::FirstN(tag, std::min(width, count - unit)), factor,
                                  hn::Set(tag, 1.0F)));
    }
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(activate);
HWY_EXPORT(dropout_panel);
HWY_EXPORT(dropout_rows);

void activate(Activation activation, std::span<float> values, float* slopes) {
  HWY_DYNAMIC_DISPATCH(activate)(activation, values, slopes);
}

void dropout_panel(const DropoutOperands& operands, size_t stride) {
  HWY_DYNAMIC_DISPATCH(dropout_panel)(operands, stride);
}

void dropout_rows(const DropoutOperands& operands) {
  HWY_DYNAMIC_DISPATCH(dropout_rows)(operands);
}

}  // namespace mlptrain::simd
#endif
