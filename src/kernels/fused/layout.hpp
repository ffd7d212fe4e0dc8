#pragma once

#include <vector>

#include "kernels/backend.hpp"
#include "kernels/simd/panel.hpp"
#include "kernels/simd/product.hpp"

namespace mlptrain::fused {

inline constexpr size_t block_columns = 64;

/// Up to 64 columns of a matrix, stored line after line.
struct Block {
  size_t at;  ///< Its offset in the packed parameters.
  Range columns;
  size_t stride;  ///< The columns, rounded up to whole vectors.
};

/// A layer as one matrix, whose rows are called lines, since a row is a sample. Input 0 is the
/// constant 1, so the biases are weights like any other. Gradients and updates have their vectors
/// along the columns, so those are the outputs or the inputs, whichever leaves fewer lanes empty: a
/// one-output layer is one line, not one column.
struct Matrix {
  bool line_per_input;
  size_t lines;
  std::vector<Block> blocks;
  /// Its lines belong to ReLU units, and are long enough for sparse products to pay.
  bool skips_zeros;

  [[nodiscard]] size_t columns() const { return blocks.back().columns.end; }
  [[nodiscard]] size_t position(size_t input, size_t output) const;
};

/// The offsets of one layer's arrays in a workspace.
struct LayerOffsets {
  size_t inputs;  ///< A panel: the constant 1, then the inputs. In layer 0, the targets follow.
  size_t deltas;  ///< A panel: the loss's derivatives by the pre-activations.
  /// Of `inputs` and `deltas`, the one that indexes the matrix's columns, as [block][row][column].
  size_t transposed;
  size_t slopes = 0;  ///< A panel: the activation's derivatives, if the workload keeps them.
  size_t masks = 0;   ///< With `skips_zeros`, the rows in which each of `inputs` is not zero.
};

/// The layout of a workspace: the scratch memory for one panel's pass through all layers. Its first
/// float is the current number of rows, for other workers of the pool to read.
struct WorkspaceLayout {
  size_t rows;  ///< The capacity, and the stride of its panels.
  std::vector<LayerOffsets> layers;
  size_t floats;
};

/// A view of one panel's activations and deltas in a worker's scratch buffer.
struct PanelView {
  const WorkspaceLayout& workspace;
  float* memory;
  size_t rows;
  const std::uint32_t* keys = nullptr;  ///< The rows' dropout keys, or null without dropout.

  [[nodiscard]] simd::Panel inputs(size_t layer) const {
    return {memory + workspace.layers[layer].inputs, workspace.rows};
  }
  /// The last layer's outputs share memory with its deltas, because the loss works in place.
  [[nodiscard]] simd::Panel outputs(size_t layer) const {
    return layer + 1 < workspace.layers.size() ? inputs(layer + 1).from(1) : deltas(layer);
  }
  [[nodiscard]] simd::Panel deltas(size_t layer) const {
    return {memory + workspace.layers[layer].deltas, workspace.rows};
  }
  [[nodiscard]] float* slopes(size_t layer) const {
    return memory + workspace.layers[layer].slopes;
  }
  [[nodiscard]] float* transposed(size_t layer, const Block& block) const {
    return memory + workspace.layers[layer].transposed + block.columns.begin * workspace.rows;
  }
  [[nodiscard]] simd::Mask* masks(size_t layer) const {
    return reinterpret_cast<simd::Mask*>(memory + workspace.layers[layer].masks);
  }
};

/// A panel's extra pass for the partials of one output, or for those by one input.
struct Channel {
  size_t unit;                   ///< That output or input.
  std::vector<size_t> partials;  ///< Their indices in the objective.
};

/// Everything that the fused back end decides before the first step.
struct Layout {
  explicit Layout(Workload planned);

  [[nodiscard]] size_t whole_vectors(size_t floats) const {
    return (floats + lanes - 1) & ~(lanes - 1);
  }

  Workload workload;
  size_t lanes;
  bool skips_zeros = false;  ///< True if any matrix does.
  std::vector<Matrix> matrices;
  size_t packed_floats;
  WorkspaceLayout training;
  /// There is one for each output that has partials, unless fewer inputs have them.
  std::vector<Channel> channels;
  bool channel_per_output = true;
  /// A panel has one workspace, and after it one for each channel.
  size_t workspaces_per_worker;
  WorkspaceLayout prediction;
  size_t chunk_floats;  ///< The size of the largest `GradientChunk`.
  bool outgrows_cache;  ///< A step's data exceeds the L2 cache, so products prefetch.
};

/// With more rows than this in a step, the gradient takes them one panel at a time.
inline constexpr size_t most_rows_at_once = 512;

/// A few lines of one block, whose gradient goes to the sink as one range.
struct GradientChunk {
  size_t layer;
  const Block* block;
  Range lines;
};

/// A worker's slice of the gradient: an equal share of the packed parameters, and contiguous.
std::vector<GradientChunk> gradient_chunks(const Layout& layout, WorkerId worker);

}  // namespace mlptrain::fused
