#pragma once

#include "base/range.hpp"

namespace mlptrain::simd {

// The two products of Cholesky QR, in float or double, for row-major blocks of few columns. On
// those a BLAS spends more time packing its operands than multiplying, and these pack nothing.

template <class T>
struct NarrowRows {
  T* data;
  size_t rows;
  size_t columns;
  size_t stride;
};

/// Whether a block of this shape fills a register tile, and is narrow enough to gain.
bool is_narrow(size_t rows, size_t columns, size_t value_bytes);

/// Writes the upper triangle of a' a, and part of the lower, to a contiguous square.
void narrow_gram(NarrowRows<const float> a, float* gram);
void narrow_gram(NarrowRows<const double> a, double* gram);

/// out = a triangle, where `triangle` is contiguous and upper triangular. `out` is not `a`.
void narrow_times_triangle(NarrowRows<const float> a, const float* triangle, NarrowRows<float> out);
void narrow_times_triangle(NarrowRows<const double> a, const double* triangle,
                           NarrowRows<double> out);

}  // namespace mlptrain::simd
