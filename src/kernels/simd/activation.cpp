#include "kernels/simd/activation.hpp"

#include <algorithm>
#include <numbers>

#include "nn/rational.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/activation.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

template <size_t Terms>
HWY_INLINE Vector polynomial(const std::array<float, Terms>& coefficients, Vector x) {
  Vector sum = hn::Set(tag, coefficients.back());
  MLPTRAIN_UNROLL
  for (size_t i = Terms - 1; i > 0; --i) {
    sum = hn::MulAdd(sum, x, hn::Set(tag, coefficients[i - 1]));
  }
  return sum;
}

// exp(rate * x) is `power * (1 + rest)`, for an exponent within 87 of zero.
struct Exponential {
  HWY_INLINE Exponential(float rate, Vector x) {
    constexpr std::array terms{0.693147188F,   0.240226496F,   0.0555035752F, 0.00961826322F,
                               0.00133907002F, 0.000153952528F};  // of (2^f - 1) / f
    // Adding this leaves the nearest whole number, with an exponent's bias, in the last bits.
    const Vector shift = hn::Set(tag, 0x1.8p23F + 127);
    const Vector factor = hn::Set(tag, rate * std::numbers::log2e_v<float>);
    const Vector shifted = hn::MulAdd(x, factor, shift);
    const Vector fraction = hn::MulAdd(x, factor, shift - shifted);
    power = hn::BitCast(tag, hn::ShiftLeft<23>(hn::BitCast(bits_tag, shifted)));
    rest = fraction * polynomial(terms, fraction);
  }
  [[nodiscard]] HWY_INLINE Vector plus(float term) const {
    return hn::MulAdd(power, rest, power + hn::Set(tag, term));
  }

  Vector power;
  Vector rest;
};

HWY_INLINE Vector clamp(Vector x, float limit) {
  return hn::Min(hn::Set(tag, limit), hn::Max(hn::Set(tag, -limit), x));
}

// Replaces `value` by its activation, and returns the derivative. Rational fits would be a little
// quicker for tanh and SiLU, but their rounding shows in a precise surrogate.
template <Activation Kind>
HWY_INLINE Vector activate_vector(Vector& value) {
  const Vector one = hn::Set(tag, 1.0F);
  if constexpr (Kind == Activation::tanh) {
    const Vector grown = Exponential(2, clamp(value, 10)).plus(-1);
    // Clamping loses a NaN on some targets.
    value = hn::IfThenElse(hn::IsNaN(value), value, grown / (grown + hn::Set(tag, 2.0F)));
    return hn::NegMulAdd(value, value, one);
  } else if constexpr (Kind == Activation::gelu) {
    const Vector half = hn::Set(tag, 0.5F);
    const Vector t = clamp(value, rational_normal.limit);
    const Vector factor = t / polynomial(rational_normal.denominator, t * t);
    value = value * hn::MulAdd(factor, polynomial(rational_normal.numerator, t * t), half);
    return hn::MulAdd(factor, polynomial(gelu_slope_numerator, t * t), half);
  } else if constexpr (Kind == Activation::silu) {
    const Vector gate = one / Exponential(-1, clamp(value, 85)).plus(1);
    value = value * gate;
    return hn::MulAdd(value, one - gate, gate);
  } else {
    const Vector below =
        hn::Set(tag, Kind == Activation::relu ? 0 : static_cast<float>(leaky_slope));
    const Vector slope = hn::IfThenElse(value > hn::Zero(tag), one, below);
    value = value * slope;
    return slope;
  }
}

template <Activation Kind>
HWY_INLINE void activate_all(std::span<float> values, float* slopes) {
  for (size_t i = 0; i < values.size(); i += width) {
    Vector value = hn::LoadU(tag, &values[i]);
    const Vector slope = activate_vector<Kind>(value);
    hn::StoreU(value, tag, &values[i]);
    if (slopes != nullptr) {
      hn::StoreU(slope, tag, slopes + i);
    }
  }
}

void activate(Activation activation, std::span<float> values, float* slopes) {
  switch (activation) {
    case Activation::relu:
      return activate_all<Activation::relu>(values, slopes);
    case Activation::leaky_relu:
      return activate_all<Activation::leaky_relu>(values, slopes);
    case Activation::tanh:
      return activate_all<Activation::tanh>(values, slopes);
    case Activation::gelu:
      return activate_all<Activation::gelu>(values, slopes);
    case Activation::silu:
      return activate_all<Activation::silu>(values, slopes);
  }
}

void curvatures(Activation activation, std::span<const float> values, float* out) {
  const auto apply = [&](const auto& function) HWY_ATTR {
    for (size_t i = 0; i < values.size(); i += width) {
      hn::StoreU(function(hn::LoadU(tag, &values[i])), tag, out + i);
    }
  };
  switch (activation) {
    case Activation::relu:
    case Activation::leaky_relu:
      return apply([](Vector) HWY_ATTR { return hn::Zero(tag); });
    case Activation::tanh:
      return apply([](Vector x) HWY_ATTR {
        const Vector slope = activate_vector<Activation::tanh>(x);
        return hn::Set(tag, -2.0F) * x * slope;
      });
    case Activation::gelu:
      return apply([](Vector x) HWY_ATTR {
        constexpr float peak = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
        const Vector square = clamp(x * x, 160);
        return Exponential(-0.5F, square).plus(0) * (hn::Set(tag, 2.0F) - square) *
               hn::Set(tag, peak);
      });
    case Activation::silu:
      return apply([](Vector x) HWY_ATTR {
        const Vector one = hn::Set(tag, 1.0F);
        const Vector gate = one / Exponential(-1, clamp(x, 85)).plus(1);
        return gate * (one - gate) * hn::MulAdd(x, one - gate - gate, one + one);
      });
  }
}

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
HWY_EXPORT(curvatures);
HWY_EXPORT(dropout_panel);
HWY_EXPORT(dropout_rows);

void activate(Activation activation, std::span<float> values, float* slopes) {
  HWY_DYNAMIC_DISPATCH(activate)(activation, values, slopes);
}

void curvatures(Activation activation, std::span<const float> values, float* out) {
  HWY_DYNAMIC_DISPATCH(curvatures)(activation, values, out);
}

void dropout_panel(const DropoutOperands& operands, size_t stride) {
  HWY_DYNAMIC_DISPATCH(dropout_panel)(operands, stride);
}

void dropout_rows(const DropoutOperands& operands) {
  HWY_DYNAMIC_DISPATCH(dropout_rows)(operands);
}

}  // namespace mlptrain::simd
#endif
