#include "kernels/simd/narrow.hpp"

#include "kernels/simd/target.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/narrow.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// A tile is six lines of two vectors, which with its operands fills sixteen registers. At an edge
// it moves inwards and repeats some of its neighbour's work, so one shape serves.
inline constexpr size_t tile_lines = 6;

template <class T>
inline constexpr size_t tile_columns = 2 * hn::MaxLanes(hn::ScalableTag<T>());

template <class T>
struct Operands {
  const T* scalars;
  size_t line_step;
  size_t k_step;
  const T* vectors;
  size_t vector_step;
  size_t length;
};

// out[line][column] = sum over k of scalar(line, k) * vectors[k][column]. Meanwhile it prefetches
// the memory from `ahead` on, and returns how far it got.
template <class T>
HWY_INLINE const char* tile(Operands<T> in, T* out, size_t stride, const char* ahead) {
  constexpr hn::ScalableTag<T> typed;
  constexpr size_t lanes = tile_columns<T> / 2;
  hn::Vec<decltype(typed)> sums[tile_lines][2];
  MLPTRAIN_UNROLL
  for (auto& line : sums) {
    line[0] = line[1] = hn::Zero(typed);
  }
  for (size_t k = in.length; k > 0; --k, in.scalars += in.k_step, in.vectors += in.vector_step) {
    __builtin_prefetch(ahead += 16, 0, 2);
    const auto left = hn::LoadU(typed, in.vectors);
    const auto right = hn::LoadU(typed, in.vectors + lanes);
    MLPTRAIN_UNROLL
    for (size_t i = 0; i < tile_lines; ++i) {
      const auto scalar = hn::Set(typed, in.scalars[i * in.line_step]);
      sums[i][0] = hn::MulAdd(scalar, left, sums[i][0]);
      sums[i][1] = hn::MulAdd(scalar, right, sums[i][1]);
    }
  }
  MLPTRAIN_UNROLL
  for (size_t i = 0; i < tile_lines; ++i) {
    hn::StoreU(sums[i][0], typed, out + i * stride);
    hn::StoreU(sums[i][1], typed, out + i * stride + lanes);
  }
  return ahead;
}

// Tiles are counted from the right, so that the one which overlaps is the cheapest.
template <class T>
HWY_INLINE size_t first_column(size_t columns, size_t panel) {
  return columns - std::min(columns, (panel + 1) * tile_columns<T>);
}

template <class T>
void gram(NarrowRows<const T> a, T* out) {
  const size_t n = a.columns;
  const auto* ahead = reinterpret_cast<const char*>(a.data + a.rows * a.stride);
  for (size_t panel = 0; panel < divide_up(n, tile_columns<T>); ++panel) {
    const size_t column = first_column<T>(n, panel);
    for (size_t next = 0; next < column + tile_columns<T>; next += tile_lines) {
      const size_t line = std::min(next, n - tile_lines);
      ahead = tile<T>({a.data + line, 1, a.stride, a.data + column, a.stride, a.rows},
                      out + line * n + column, n, ahead);
    }
  }
}

template <class T>
void times_triangle(NarrowRows<const T> a, const T* triangle, NarrowRows<T> out) {
  const size_t n = a.columns;
  for (size_t next = 0; next < a.rows; next += tile_lines) {
    const size_t row = std::min(next, a.rows - tile_lines);
    const auto* ahead = reinterpret_cast<const char*>(out.data + (row + tile_lines) * out.stride);
    for (size_t panel = 0; panel < divide_up(n, tile_columns<T>); ++panel) {
      const size_t column = first_column<T>(n, panel);
      ahead = tile<T>(
          {a.data + row * a.stride, a.stride, 1, triangle + column, n, column + tile_columns<T>},
          out.data + row * out.stride + column, out.stride, ahead);
    }
  }
}

// Highway dispatches only plain names.
inline constexpr auto& gram32 = gram<float>;
inline constexpr auto& gram64 = gram<double>;
inline constexpr auto& times_triangle32 = times_triangle<float>;
inline constexpr auto& times_triangle64 = times_triangle<double>;

bool fills_tile(size_t rows, size_t columns, size_t value_bytes) {
  const size_t least = value_bytes == sizeof(float) ? tile_columns<float> : tile_columns<double>;
  return rows >= tile_lines && columns >= std::max(tile_lines, least);
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(gram32);
HWY_EXPORT(gram64);
HWY_EXPORT(times_triangle32);
HWY_EXPORT(times_triangle64);
HWY_EXPORT(fills_tile);

bool is_narrow(size_t rows, size_t columns, size_t value_bytes) {
  return columns <= 200 && has_fused_multiply_add() &&
         HWY_DYNAMIC_DISPATCH(fills_tile)(rows, columns, value_bytes);
}

void narrow_gram(NarrowRows<const float> a, float* gram) {
  HWY_DYNAMIC_DISPATCH(gram32)(a, gram);
}

void narrow_gram(NarrowRows<const double> a, double* gram) {
  HWY_DYNAMIC_DISPATCH(gram64)(a, gram);
}

void narrow_times_triangle(NarrowRows<const float> a, const float* triangle,
                           NarrowRows<float> out) {
  HWY_DYNAMIC_DISPATCH(times_triangle32)(a, triangle, out);
}

void narrow_times_triangle(NarrowRows<const double> a, const double* triangle,
                           NarrowRows<double> out) {
  HWY_DYNAMIC_DISPATCH(times_triangle64)(a, triangle, out);
}

}  // namespace mlptrain::simd
#endif
