#pragma once

#include "base/range.hpp"

namespace mlptrain::simd {

/// One layer on one row: `outputs = biases + inputs * matrix`, through a ReLU if `rectify` is set.
/// The matrix has a line for each input, and then one of biases. Each is `columns` long, which is a
/// whole number of cache lines.
struct RowLayer {
  const float* matrix;
  size_t inputs;
  size_t columns;
  bool rectify;
};

void apply_to_row(const RowLayer& layer, const float* inputs, float* outputs);

}  // namespace mlptrain::simd
