#pragma once

#include "nn/objective.hpp"

namespace mlptrain::simd {

/// Four AVX-512 vectors, the width of a register tile.
inline constexpr size_t panel_rows = 64;

/// A few rows stored unit by unit: `data[unit * stride + row]`. Vectors run along the rows, so a
/// layer of any width fills its lanes, and a softmax needs no sum across them.
template <class Float>
struct PanelOf {
  Float* data;
  size_t stride;  ///< A whole number of vectors.

  [[nodiscard]] PanelOf from(size_t unit) const { return {data + unit * stride, stride}; }
  operator PanelOf<const float>() const { return {data, stride}; }
};
using Panel = PanelOf<float>;
using ConstPanel = PanelOf<const float>;

/// Copies `columns` of the rows into a panel. Spare lanes of the last vector repeat the last row.
void gather(Rows rows, Range columns, Panel panel);

/// Copies a panel to `out[row * out_stride + unit]`. The units are rounded up to whole vectors
/// with zeros, and the rows to a multiple of four. If `out_stride` is too short for that padding,
/// it spills into the next row, which is written afterwards.
void scatter(ConstPanel panel, size_t units, size_t rows, float* out, size_t out_stride);

}  // namespace mlptrain::simd
