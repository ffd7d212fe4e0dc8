#pragma once

#include "kernels/simd/panel.hpp"
#include "kernels/simd/product.hpp"

/// Products that skip the zeros which a ReLU leaves, and the masks that say where those are.
namespace mlptrain::simd {

/// Masks are read and written a vector at a time, which must make whole bytes.
inline constexpr size_t least_sparse_lanes = 8;

/// Notes which values of up to 64 units are not zero, both ways round. Returns how many.
size_t mark(Panel panel, size_t units, size_t rows, Mask* by_unit, Mask* by_row);

/// Zeroes `values[row * stride + unit]` wherever the row's mask has a zero.
void keep_marked(std::span<const Mask> by_row, float* values, size_t stride);

/// The share of scalars other than zero above which a dense product is faster on this CPU.
double break_even_density();

/// `multiply`, with the same bits, but skipping what the masks say is zero if that is faster. The
/// stretches have at most 64 terms, the stride equals the columns and is at most 64, and the finish
/// is `plain` or `relu`. A vector is loaded for each use, so all should fit the first-level cache.
void multiply_sparse(const Product& product);

}  // namespace mlptrain::simd
