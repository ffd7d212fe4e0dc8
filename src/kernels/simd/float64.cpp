#include "kernels/simd/float64.hpp"

#include <numbers>

#define HWY_TARGET_INCLUDE "kernels/simd/float64.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {
namespace float64 {

inline constexpr hn::ScalableTag<double> tag;
using Vector = hn::Vec<hn::ScalableTag<double>>;
inline constexpr size_t width = hn::MaxLanes(tag);

// A tile has 3 x 4 sums where there are 16 registers, and 3 x 8 where there are 32. Three more hold
// one operand, and one the other.
inline constexpr size_t tile_side = 3;
inline constexpr size_t tile_length = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 8 : 4;

template <bool Subtracts, size_t Height>
HWY_INLINE void product_tile(Scalars scalars, Lines<const double> vectors, Lines<double> out) {
  Vector sums[Height][tile_side];
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Height; ++i) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < tile_side; ++j) {
      sums[i][j] = hn::LoadU(tag, out[i] + j * width);
    }
  }
  for (size_t k = vectors.count; k > 0; --k) {
    Vector line[tile_side];
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < tile_side; ++j) {
      line[j] = hn::LoadU(tag, vectors.data + j * width);
    }
    MLPTRAIN_UNROLL
    for (size_t i = 0; i < Height; ++i) {
      const Vector scalar = hn::Set(tag, scalars.data[i * scalars.line_step]);
      MLPTRAIN_UNROLL
      for (size_t j = 0; j < tile_side; ++j) {
        sums[i][j] = Subtracts ? hn::NegMulAdd(scalar, line[j], sums[i][j])
                               : hn::MulAdd(scalar, line[j], sums[i][j]);
      }
    }
    scalars.data += scalars.k_step;
    vectors.data += vectors.stride;
  }
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Height; ++i) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < tile_side; ++j) {
      hn::StoreU(sums[i][j], tag, out[i] + j * width);
    }
  }
}

// Tiles of this height while they fit, and then lower ones.
template <bool Subtracts, size_t Height = tile_length>
HWY_INLINE void product_tiles(Scalars scalars, Lines<const double> vectors, Lines<double> out) {
  for (; out.count >= Height; out = out.slice({Height, out.count})) {
    product_tile<Subtracts, Height>(scalars, vectors, out);
    scalars.data += Height * scalars.line_step;
  }
  if constexpr (Height > 1) {
    product_tiles<Subtracts, Height / 2>(scalars, vectors, out);
  }
}

template <bool Subtracts>
HWY_INLINE void product(Scalars scalars, Lines<const double> vectors, size_t length,
                        Lines<double> out) {
  constexpr size_t step = tile_side * width;
  for (size_t at = 0; at < length; at += step, vectors.data += step, out.data += step) {
    product_tiles<Subtracts>(scalars, vectors, out);
  }
}

#if HWY_TARGET != HWY_SCALAR
// Adds the even lanes to out[0], and the odd ones to out[1].
template <class D>
HWY_INLINE void add_even_and_odd(D d, hn::Vec<D> lanes, double* out) {
  if constexpr (hn::MaxLanes(D()) == 2) {
    hn::StoreU(hn::LoadU(d, out) + lanes, d, out);
  } else {
    const hn::Half<D> half;
    add_even_and_odd(half, hn::LowerHalf(half, lanes) + hn::UpperHalf(half, lanes), out);
  }
}
#endif

// Adds the sum of each vector's lanes to `out`. Two vectors share their shuffles.
template <size_t Count>
HWY_INLINE void add_lane_sums(const Vector (&sums)[Count], double* out) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (Count % 2 == 0) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Count; j += 2) {
      const Vector lower = hn::InterleaveLower(tag, sums[j], sums[j + 1]);
      add_even_and_odd(tag, lower + hn::InterleaveUpper(tag, sums[j], sums[j + 1]), out + j);
    }
    return;
  }
#endif
  for (size_t j = 0; j < Count; ++j) {
    out[j] += hn::GetLane(hn::SumOfLanes(tag, sums[j]));
  }
}

template <size_t Height, size_t Width>
HWY_INLINE void dot_tile(Lines<const double> a, Lines<const double> b, size_t length,
                         Lines<double> out) {
  Vector sums[Height][Width];
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Height; ++i) {
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Width; ++j) {
      sums[i][j] = hn::Zero(tag);
    }
  }
  for (const double* end = a.data + length; a.data < end; a.data += width, b.data += width) {
    Vector held[Height];
    MLPTRAIN_UNROLL
    for (size_t i = 0; i < Height; ++i) {
      held[i] = hn::LoadU(tag, a[i]);
    }
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < Width; ++j) {
      const Vector passing = hn::LoadU(tag, b[j]);
      MLPTRAIN_UNROLL
      for (size_t i = 0; i < Height; ++i) {
        sums[i][j] = hn::MulAdd(held[i], passing, sums[i][j]);
      }
    }
  }
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < Height; ++i) {
    add_lane_sums(sums[i], out[i]);
  }
}

// Tiles of this width while they fit, and then narrower ones.
template <size_t Height, size_t Width = tile_length>
HWY_INLINE void dot_tiles(Lines<const double> a, Lines<const double> b, size_t length,
                          Lines<double> out) {
  for (; b.count >= Width; b = b.slice({Width, b.count}), out.data += Width) {
    dot_tile<Height, Width>(a, b, length, out);
  }
  if constexpr (Width > 1) {
    dot_tiles<Height, Width / 2>(a, b, length, out);
  }
}

// Each activation replaces `value` by its result, and returns the derivative.
HWY_INLINE Vector rectify(Vector& value, double slope_below) {
  const Vector slope =
      hn::IfThenElse(value > hn::Zero(tag), hn::Set(tag, 1.0), hn::Set(tag, slope_below));
  value = value * slope;
  return slope;
}

// exp(x) = 2^n exp(r), with |r| <= ln(2) / 2 and 12 terms of Taylor's series: good to 1e-14. It
// takes less than half the time of Highway's, which also handles overflow and denormal results.
HWY_INLINE Vector exponential(Vector x) {
  constexpr double rounder = 0x1.8p52;  // Adding it leaves the nearest integer in the lowest bits.
  const hn::ScalableTag<std::uint64_t> bits;
  const Vector rounded = hn::MulAdd(x, hn::Set(tag, std::numbers::log2e), hn::Set(tag, rounder));
  const Vector r =
      hn::NegMulAdd(rounded - hn::Set(tag, rounder), hn::Set(tag, std::numbers::ln2), x);
  const Vector square = r * r;
  const auto two_terms = [&](double factorial, double power) HWY_ATTR {
    return hn::MulAdd(r, hn::Set(tag, 1 / (factorial * (power + 1))), hn::Set(tag, 1 / factorial));
  };
  Vector sum = hn::MulAdd(two_terms(3'628'800, 10), square, two_terms(40'320, 8));
  sum = hn::MulAdd(hn::MulAdd(sum, square, two_terms(720, 6)), square, two_terms(24, 4));
  sum = hn::MulAdd(hn::MulAdd(sum, square, two_terms(2, 2)), square, two_terms(1, 0));
  return hn::BitCast(tag, hn::BitCast(bits, sum) + hn::ShiftLeft<52>(hn::BitCast(bits, rounded)));
}

// The bounds keep the exponential in range.
HWY_INLINE Vector logistic(Vector value) {
  const Vector one = hn::Set(tag, 1.0);
  const Vector bound = hn::Set(tag, 700.0);
  return one / (one + exponential(hn::Clamp(hn::Neg(value), hn::Neg(bound), bound)));
}

HWY_INLINE Vector tanh(Vector& value) {
  const Vector one = hn::Set(tag, 1.0);
  value = hn::MulSub(logistic(value + value), hn::Set(tag, 2.0), one);
  return hn::NegMulAdd(value, value, one);
}

HWY_INLINE Vector silu(Vector& value) {
  const Vector gate = logistic(value);
  value = value * gate;
  return hn::MulAdd(value, hn::Set(tag, 1.0) - gate, gate);
}

// Highway has no error function.
inline void gelu(std::span<double> values, double* slopes) {
  for (double& value : values) {
    const Activated unit = mlptrain::activate(Activation::gelu, value);
    value = unit.value;
    *slopes++ = unit.slope;
  }
}

}  // namespace float64

void add_product(Scalars scalars, Lines<const double> vectors, size_t length, Lines<double> out) {
  float64::product<false>(scalars, vectors, length, out);
}

void subtract_product(Scalars scalars, Lines<const double> vectors, size_t length,
                      Lines<double> out) {
  float64::product<true>(scalars, vectors, length, out);
}

void add_dot_products(Lines<const double> a, Lines<const double> b, size_t length,
                      Lines<double> out) {
  constexpr size_t height = float64::tile_side;
  size_t i = 0;
  for (; i + height <= a.count; i += height) {
    float64::dot_tiles<height>(a.slice({i, a.count}), b, length, out.slice({i, a.count}));
  }
  for (; i < a.count; ++i) {
    float64::dot_tiles<1>(a.slice({i, a.count}), b, length, out.slice({i, a.count}));
  }
}

void multiply_pairs(std::span<const LinePair> pairs, size_t terms, size_t term_step, size_t length,
                    Lines<double> out) {
  constexpr auto d = float64::tag;
  for (size_t i = 0; i < pairs.size(); ++i) {
    auto [first, second] = pairs[i];
    double* const products = out[i];
    _Pragma("GCC unroll 3") for (size_t at = 0; at < length; at += float64::width) {
      hn::StoreU(hn::LoadU(d, first + at) * hn::LoadU(d, second + at), d, products + at);
    }
    for (size_t term = 1; term < terms; ++term) {
      first += term_step;
      second += term_step;
      for (size_t at = 0; at < length; at += float64::width) {
        const auto sum = hn::LoadU(d, products + at);
        hn::StoreU(hn::MulAdd(hn::LoadU(d, first + at), hn::LoadU(d, second + at), sum), d,
                   products + at);
      }
    }
  }
}

void solve_transposed_triangle(const double* triangle, double* block) {
  constexpr auto d = float64::tag;
  constexpr size_t vectors = line_grain / float64::width;
  for (size_t i = 0; i < line_grain; ++i) {
    float64::Vector line[vectors];
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < vectors; ++j) {
      line[j] = hn::LoadU(d, block + i * line_grain + j * float64::width);
    }
    for (size_t k = 0; k < i; ++k) {
      const auto scalar = hn::Set(d, triangle[k * line_grain + i]);
      MLPTRAIN_UNROLL
      for (size_t j = 0; j < vectors; ++j) {
        const auto solved = hn::LoadU(d, block + k * line_grain + j * float64::width);
        line[j] = hn::NegMulAdd(scalar, solved, line[j]);
      }
    }
    const auto inverse = hn::Set(d, 1 / triangle[i * line_grain + i]);
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < vectors; ++j) {
      hn::StoreU(line[j] * inverse, d, block + i * line_grain + j * float64::width);
    }
  }
}

void activate_doubles(Activation activation, std::span<double> values, double* slopes) {
  const auto apply = [&](const auto& function) HWY_ATTR {
    constexpr auto d = float64::tag;
    for (size_t i = 0; i < values.size(); i += float64::width) {
      float64::Vector value = hn::LoadU(d, &values[i]);
      hn::StoreU(function(value), d, slopes + i);
      hn::StoreU(value, d, &values[i]);
    }
  };
  using float64::Vector;
  switch (activation) {
    case Activation::relu:
      return apply([](Vector& value) HWY_ATTR { return float64::rectify(value, 0); });
    case Activation::leaky_relu:
      return apply([](Vector& value) HWY_ATTR { return float64::rectify(value, leaky_slope); });
    case Activation::tanh:
      return apply([](Vector& value) HWY_ATTR { return float64::tanh(value); });
    case Activation::gelu:
      return float64::gelu(values, slopes);
    case Activation::silu:
      return apply([](Vector& value) HWY_ATTR { return float64::silu(value); });
  }
}

void double_curvatures(Activation activation, std::span<const double> values, double* out) {
  using float64::Vector;
  constexpr auto d = float64::tag;
  const auto apply = [&](const auto& function) HWY_ATTR {
    for (size_t i = 0; i < values.size(); i += float64::width) {
      hn::StoreU(function(hn::LoadU(d, &values[i])), d, out + i);
    }
  };
  const Vector one = hn::Set(d, 1.0);
  const Vector two = hn::Set(d, 2.0);
  switch (activation) {
    case Activation::relu:
    case Activation::leaky_relu:
      return apply([&](Vector) HWY_ATTR { return hn::Zero(d); });
    case Activation::tanh:
      return apply([&](Vector x) HWY_ATTR {
        const Vector slope = float64::tanh(x);
        return hn::Neg(two) * x * slope;
      });
    case Activation::gelu:
      return apply([&](Vector x) HWY_ATTR {
        const Vector square = hn::Min(x * x, hn::Set(d, 1400.0));
        return float64::exponential(hn::Neg(square) / two) * (two - square) *
               hn::Set(d, std::numbers::inv_sqrtpi / std::numbers::sqrt2);
      });
    case Activation::silu:
      return apply([&](Vector x) HWY_ATTR {
        const Vector gate = float64::logistic(x);
        return gate * (one - gate) * hn::MulAdd(x, one - gate - gate, two);
      });
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(add_product);
HWY_EXPORT(subtract_product);
HWY_EXPORT(add_dot_products);
HWY_EXPORT(multiply_pairs);
HWY_EXPORT(solve_transposed_triangle);
HWY_EXPORT(activate_doubles);
HWY_EXPORT(double_curvatures);

void add_product(Scalars scalars, Lines<const double> vectors, size_t length, Lines<double> out) {
  HWY_DYNAMIC_DISPATCH(add_product)(scalars, vectors, length, out);
}

void subtract_product(Scalars scalars, Lines<const double> vectors, size_t length,
                      Lines<double> out) {
  HWY_DYNAMIC_DISPATCH(subtract_product)(scalars, vectors, length, out);
}

void add_dot_products(Lines<const double> a, Lines<const double> b, size_t length,
                      Lines<double> out) {
  HWY_DYNAMIC_DISPATCH(add_dot_products)(a, b, length, out);
}

void multiply_pairs(std::span<const LinePair> pairs, size_t terms, size_t term_step, size_t length,
                    Lines<double> out) {
  HWY_DYNAMIC_DISPATCH(multiply_pairs)(pairs, terms, term_step, length, out);
}

void solve_transposed_triangle(const double* triangle, double* block) {
  HWY_DYNAMIC_DISPATCH(solve_transposed_triangle)(triangle, block);
}

void activate(Activation activation, std::span<double> values, double* slopes) {
  HWY_DYNAMIC_DISPATCH(activate_doubles)(activation, values, slopes);
}

void curvatures(Activation activation, std::span<const double> values, double* out) {
  HWY_DYNAMIC_DISPATCH(double_curvatures)(activation, values, out);
}

}  // namespace mlptrain::simd
#endif
