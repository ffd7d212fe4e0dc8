#include "kernels/fused/layout.hpp"

#include <array>
#include <utility>

#include "base/buffer.hpp"
#include "kernels/simd/panel.hpp"
#include "kernels/simd/sparse.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain::fused {
namespace {

// With its parameters and moments, a piece takes 12 kB of the first-level cache, beside 16 kB of
// operand. Where the rows outgrow the second-level cache, a taller one gets more use out of each.
constexpr size_t piece_lines = 12;
constexpr size_t tall_piece_lines = 192;
// Where zeros are skipped, a line uses under half of the vectors, and it takes more lines to repay
// fetching them: a block, with its biases. A few rows are soon fetched.
constexpr size_t sparse_piece_lines = block_columns + 1;
constexpr size_t few_rows = 16;

// A shorter line has too few sums to keep the multipliers busy by itself.
constexpr size_t least_skipped_columns = 49;

constexpr size_t mask_floats = sizeof(simd::Mask) / sizeof(float);

// The smallest second-level cache among recent server CPUs is 512 kB.
constexpr size_t cache_floats = 512 * 1024 / sizeof(float);

Matrix plan_matrix(const Layout& layout, size_t l, LayoutBuilder& packed) {
  const std::span layers = layout.work.spec.layers();
  const size_t lanes = layout.lanes;
  const size_t inputs = layers[l].inputs + 1;
  const size_t outputs = layers[l].outputs;
  // The lines that can be skipped are a ReLU's: the first layer's outputs, and any other's inputs.
  const bool skips = !layout.work.keeps_slopes() && layers.size() > 1 &&
                     lanes >= simd::least_sparse_lanes &&
                     (l > 0 ? outputs : inputs) >= least_skipped_columns;
  const bool line_per_input =
      skips ? l > 0 : inputs * round_up(outputs, lanes) <= outputs * round_up(inputs, lanes);
  const size_t columns = line_per_input ? outputs : inputs;
  Matrix matrix{line_per_input, line_per_input ? inputs : outputs, {}, skips};
  const size_t at = packed.take(matrix.lines * round_up(columns, lanes));
  for (size_t first = 0; first < columns; first += block_columns) {
    const Range range{first, std::min(columns, first + block_columns)};
    matrix.blocks.push_back({at + first * matrix.lines, range, round_up(range.size(), lanes)});
  }
  return matrix;
}

Slab plan_slab(const Layout& layout, size_t rows, bool for_training) {
  const NetworkSpec& spec = layout.work.spec;
  Slab slab{rows, {}, 0};
  LayoutBuilder memory;
  memory.take(1);

  // Deltas that the gradient reads only flipped are soon dead, and take turns in two panels.
  size_t widest_output = 0;
  for (const Layer& layer : spec.layers()) {
    widest_output = std::max(widest_output, layer.outputs);
  }
  const auto take_panel = [&](size_t units) {
    return memory.take((units + 3) * rows);  // `scatter` writes four at a time.
  };
  const std::array turns{take_panel(widest_output), take_panel(widest_output)};

  for (size_t l = 0; l < spec.layers().size(); ++l) {
    const Layer& layer = spec.layers()[l];
    const Matrix& matrix = layout.matrices[l];
    const size_t targets = l == 0 ? layout.work.objective.columns(spec.outputs()) : 0;
    Places places{take_panel(1 + layer.inputs + targets), turns[l % 2], 0};
    places.masks = memory.take(layout.skips_zeros ? mask_floats * (1 + layer.inputs) : 0);
    if (for_training) {
      places.slopes = memory.take(layout.work.keeps_slopes() ? layer.outputs * rows : 0);
      places.flipped = memory.take(rows * round_up(matrix.columns(), layout.lanes));
      places.deltas = matrix.line_per_input ? places.deltas : take_panel(layer.outputs);
    }
    slab.layers.push_back(places);
  }
  slab.floats = memory.size();
  return slab;
}

}  // namespace

size_t Matrix::position(size_t input, size_t output) const {
  const size_t line = line_per_input ? input : output;
  const size_t column = line_per_input ? output : input;
  const Block& block = blocks[column / block_columns];
  return block.at + line * block.stride + column % block_columns;
}

Layout::Layout(Workload workload) : work(std::move(workload)), lanes(simd::lanes()) {
  LayoutBuilder packed;
  for (size_t l = 0; l < work.spec.layers().size(); ++l) {
    matrices.push_back(plan_matrix(*this, l, packed));
    skips_zeros = skips_zeros || matrices.back().skips;
  }
  packed_floats = packed.size();
  training = plan_slab(*this, std::min(simd::panel_rows, round_up(work.rows, lanes)), true);
  slabs_per_worker = divide_up(work.rows, training.rows);
  prediction = plan_slab(*this, simd::panel_rows, false);
  piece_floats = block_columns * (work.rows > most_rows_at_once         ? tall_piece_lines
                                  : skips_zeros && work.rows > few_rows ? sparse_piece_lines
                                                                        : piece_lines);
  outgrows_cache = 3 * packed_floats + slabs_per_worker * training.floats > cache_floats;
}

std::vector<Piece> pieces_for(const Layout& layout, WorkerId id) {
  const Range mine = share(layout.packed_floats, id);
  std::vector<Piece> pieces;
  for (size_t l = 0; l < layout.matrices.size(); ++l) {
    const Matrix& matrix = layout.matrices[l];
    for (const Block& block : matrix.blocks) {
      // A line belongs to the worker that has its first float.
      const auto lines_before = [&](size_t at) {
        return std::min(matrix.lines, divide_up(at - std::min(at, block.at), block.stride));
      };
      const size_t end = lines_before(mine.end);
      for (size_t line = lines_before(mine.begin); line < end; line = pieces.back().lines.end) {
        pieces.push_back(
            {l, &block, {line, std::min(end, line + layout.piece_floats / block.stride)}});
      }
    }
  }
  return pieces;
}

}  // namespace mlptrain::fused
