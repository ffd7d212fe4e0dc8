#include "kernels/simd/panel.hpp"

#define HWY_TARGET_INCLUDE "kernels/simd/panel.cpp"
#include "kernels/simd/each_target-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mlptrain::simd::HWY_NAMESPACE {

// Shuffles are cheapest within blocks of four lanes, and loads can do the rest of a transposition.
inline constexpr size_t quad = std::min<size_t>(4, width);
using Strip = Vector[quad];

// Block b of the result holds the four floats at `source(first + 4 * b)`.
template <class SomeTag, class Source>
HWY_INLINE hn::Vec<SomeTag> load_blocks(SomeTag some, const Source& source, size_t first) {
  constexpr size_t lanes = hn::MaxLanes(SomeTag());
  if constexpr (lanes <= quad) {
    return hn::LoadU(some, source(first));
  } else {
    const hn::Half<SomeTag> half;
    return Combine(some, load_blocks(half, source, first + lanes / 2),
                   load_blocks(half, source, first));
  }
}

// Lane i of `strip[j]` becomes `source(i)[j]`.
template <class Source>
HWY_INLINE void load_transposed(const Source& source, Strip& strip) {
  MLPTRAIN_UNROLL
  for (size_t j = 0; j < quad; ++j) {
    strip[j] = load_blocks(tag, source, j);
  }
#if HWY_TARGET != HWY_SCALAR
  MLPTRAIN_UNROLL
  for (size_t stage = 0; stage < 2; ++stage) {
    const Strip before{strip[0], strip[1], strip[2], strip[3]};
    strip[0] = hn::InterleaveLower(tag, before[0], before[2]);
    strip[1] = hn::InterleaveUpper(tag, before[0], before[2]);
    strip[2] = hn::InterleaveLower(tag, before[1], before[3]);
    strip[3] = hn::InterleaveUpper(tag, before[1], before[3]);
  }
#endif
}

void gather(Rows rows, Range columns, Panel panel) {
  for (size_t row = 0; row < rows.size(); row += width) {
    const float* spare[width];
    const float* const* sources = &rows[row];
    if (row + width > rows.size()) {
      for (size_t i = 0; i < width; ++i) {
        spare[i] = rows[std::min(row + i, rows.size() - 1)];
      }
      sources = spare;
    }
    for (size_t unit = 0; unit < columns.size(); unit += quad) {
      Strip strip;
      load_transposed([&](size_t i) { return sources[i] + columns.begin + unit; }, strip);
      MLPTRAIN_UNROLL
      for (size_t j = 0; j < quad; ++j) {
        if (unit + j < columns.size()) {
          hn::Store(strip[j], tag, panel.from(unit + j).data + row);
        }
      }
    }
  }
}

// `unit(i)` is the address of the rows of the unit for lane i.
template <class Unit>
HWY_INLINE void scatter_vector(const Unit& unit, size_t rows, float* out, size_t out_stride) {
  for (size_t row = 0; row < rows; row += quad) {
    Strip strip;
    load_transposed([&](size_t i) { return unit(i) + row; }, strip);
    MLPTRAIN_UNROLL
    for (size_t j = 0; j < quad; ++j, out += out_stride) {
      hn::StoreU(strip[j], tag, out);
    }
  }
}

void scatter(ConstPanel panel, size_t units, size_t rows, float* out, size_t out_stride) {
  // The partial last vector comes first, so that what it spills into the next row is overwritten.
  const size_t whole = units - units % width;
  if (whole < units) {
    static constexpr float zeros[panel_rows]{};
    const float* sources[width];
    for (size_t i = 0; i < width; ++i) {
      sources[i] = whole + i < units ? panel.from(whole + i).data : zeros;
    }
    scatter_vector([&](size_t i) { return sources[i]; }, rows, out + whole, out_stride);
  }
  for (size_t first = 0; first < whole; first += width) {
    const ConstPanel some = panel.from(first);
    if (panel.stride == panel_rows) {  // With a constant stride, one register addresses all units.
      scatter_vector([&](size_t i) { return some.data + i * panel_rows; }, rows, out + first,
                     out_stride);
    } else {
      scatter_vector([&](size_t i) { return some.from(i).data; }, rows, out + first, out_stride);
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

void scatter(ConstPanel panel, size_t units, size_t rows, float* out, size_t out_stride) {
  HWY_DYNAMIC_DISPATCH(scatter)(panel, units, rows, out, out_stride);
}

}  // namespace mlptrain::simd
#endif
