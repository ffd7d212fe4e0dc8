#include "kernels/simd/panel.hpp"

#include "kernels/simd/compiled_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/panel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

using Square = Vector[width];

// Dealing the lanes out into even and odd ones log2(width) times transposes a square.
HWY_INLINE void transpose([[maybe_unused]] Square& square) {
#if HWY_TARGET != HWY_SCALAR
  MLPTRAIN_UNROLL
  for (size_t stage = 0; stage < hwy::CeilLog2(width); ++stage) {
    Square dealt;
    MLPTRAIN_UNROLL
    for (size_t i = 0; i < width / 2; ++i) {
      dealt[i] = hn::ConcatEven(tag, square[2 * i + 1], square[2 * i]);
      dealt[i + width / 2] = hn::ConcatOdd(tag, square[2 * i + 1], square[2 * i]);
    }
    MLPTRAIN_UNROLL
    for (size_t i = 0; i < width; ++i) {
      square[i] = dealt[i];
    }
  }
#endif
}

void gather(Rows rows, Range columns, Panel panel) {
  for (size_t row = 0; row < rows.size(); row += width) {
    const float* sources[width];
    for (size_t i = 0; i < width; ++i) {
      sources[i] = rows[std::min(row + i, rows.size() - 1)] + columns.begin;
    }
    for (size_t unit = 0; unit < columns.size(); unit += width) {
      Square square;
      MLPTRAIN_UNROLL
      for (size_t i = 0; i < width; ++i) {
        square[i] = hn::LoadU(tag, sources[i] + unit);
      }
      transpose(square);
      MLPTRAIN_UNROLL
      for (size_t i = 0; i < width; ++i) {
        if (unit + i < columns.size()) {
          hn::Store(square[i], tag, panel.from(unit + i).data + row);
        }
      }
    }
  }
}

void scatter(Panel panel, size_t units, size_t rows, float* out, size_t out_stride) {
  for (size_t row = 0; row < rows; row += width) {
    // From the last units to the first, so that what spills into the next row is overwritten.
    for (size_t end = round_up(units, width); end > 0; end -= width) {
      const size_t unit = end - width;
      Square square;
      MLPTRAIN_UNROLL
      for (size_t i = 0; i < width; ++i) {
        square[i] =
            unit + i < units ? hn::Load(tag, panel.from(unit + i).data + row) : hn::Zero(tag);
      }
      transpose(square);
      MLPTRAIN_UNROLL
      for (size_t i = 0; i < width; ++i) {
        hn::StoreU(square[i], tag, out + (row + i) * out_stride + unit);
      }
    }
  }
}

}  // namespace mlptrain::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mlptrain::simd {

HWY_EXPORT(gather);
HWY_EXPORT(scatter);

void gather(Rows rows, Range columns, Panel panel) {
  HWY_DYNAMIC_DISPATCH(gather)(rows, columns, panel);
}

void scatter(Panel panel, size_t units, size_t rows, float* out, size_t out_stride) {
  HWY_DYNAMIC_DISPATCH(scatter)(panel, units, rows, out, out_stride);
}

}  // namespace mlptrain::simd
#endif
