#pragma once

#include <vector>

#include "kernels/backend.hpp"

namespace mlptrain::fused {

inline constexpr size_t block_columns = 64;

/// Up to 64 columns of a matrix, stored line after line.
struct Block {
  size_t at;  ///< Among the packed parameters.
  Range columns;
  size_t stride;  ///< The columns, rounded up to whole vectors.
};

/// A layer as one matrix. Input 0 is the constant 1, so the biases are weights like any other.
/// Gradients and updates have their vectors along the columns, so those are the outputs or the
/// inputs, whichever leaves fewer lanes empty: a one-output layer is one line, not one column.
struct Matrix {
  bool line_per_input;
  size_t lines;
  std::vector<Block> blocks;
  bool skips;  ///< Its lines belong to a ReLU's units, and are long enough to be worth skipping.

  [[nodiscard]] size_t columns() const { return blocks.back().columns.end; }
  [[nodiscard]] size_t position(size_t input, size_t output) const;
};

/// Where one panel of rows keeps what a layer needs, as offsets into its slab.
struct Places {
  size_t inputs;   ///< A panel: the constant 1, then the inputs. In layer 0, the targets follow.
  size_t deltas;   ///< A panel: the derivatives of the outputs.
  size_t flipped;  ///< Whichever of the two gives the matrix its columns, as [block][row][column].
  size_t slopes = 0;  ///< A panel, for the outputs, if the workload keeps them.
  size_t masks = 0;   ///< With `skips_zeros`, the rows in which each of `inputs` is not zero.
};

/// The memory for one panel of rows on its way through the network. Its first float is the number
/// of rows in it now, for other workers of the pool to read.
struct Slab {
  size_t rows;  ///< Also the stride of its panels.
  std::vector<Places> layers;
  size_t floats;
};

/// Everything that the fused back end decides before the first step.
struct Layout {
  explicit Layout(Workload workload);

  [[nodiscard]] size_t whole_vectors(size_t floats) const {
    return (floats + lanes - 1) & ~(lanes - 1);
  }

  Workload work;
  size_t lanes;
  bool skips_zeros = false;  ///< Some matrix does.
  std::vector<Matrix> matrices;
  size_t packed_floats;
  Slab training;
  size_t slabs_per_worker;
  Slab prediction;
  size_t piece_floats;  ///< The most in a `Piece`.
  bool outgrows_cache;  ///< Then it pays to prefetch.
};

/// With more rows than this in a step, the gradient takes them one panel at a time.
inline constexpr size_t most_rows_at_once = 512;

/// A few lines of one block, whose gradient is handed over as one range.
struct Piece {
  size_t layer;
  const Block* block;
  Range lines;
};

/// A worker's part of the gradient: consecutive parameters, and an equal share of them.
std::vector<Piece> pieces_for(const Layout& layout, WorkerId id);

}  // namespace mlptrain::fused
