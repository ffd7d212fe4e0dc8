#pragma once

#include "kernels/simd/panel.hpp"
#include "kernels/simd/product.hpp"

/// Products that skip the zeros which a ReLU leaves, and the masks that say where those are.
namespace mlptrain::simd {

/// Masks are read and written a vector at a time, which must make whole bytes.
inline constexpr size_t least_sparse_lanes = 8;

/// Writes masks of the non-zero values of up to 64 units: one over the rows for each unit, and one
/// over the units for each row. Returns the number of non-zeros.
size_t find_nonzeros(Panel panel, size_t units, size_t rows, Mask* by_unit, Mask* by_row);

/// Zeroes `values[row * stride + unit]` wherever the row's mask has a zero.
void apply_masks(std::span<const Mask> by_row, float* values, size_t stride);

/// The share of non-zero scalars above which a dense product is faster on this CPU.
double break_even_density();

/// `multiply`, with the same bits, but skipping what the masks say is zero if that is faster. The
/// k-blocks have at most 64 terms, the stride equals the columns and is at most 64, and the
/// epilogue is `none` or `relu`. Each use of a vector loads it, so all of them should fit the L1
/// cache.
void multiply_sparse(const Product& product);

}  // namespace mlptrain::simd
