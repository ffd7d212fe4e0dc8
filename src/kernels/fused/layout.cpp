#include "kernels/fused/layout.hpp"

#include <array>
#include <utility>

#include "base/buffer.hpp"
#include "kernels/simd/panel.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain::fused {
namespace {

constexpr size_t block_columns = 64;

// With its parameters and moments, a piece takes 12 kB of the first-level cache, beside 16 kB of
// operand. Where the rows outgrow the second-level cache, a taller one gets more use out of each.
constexpr size_t piece_lines = 12;
constexpr size_t tall_piece_lines = 192;

// The smallest second-level cache among recent server CPUs is 512 kB.
constexpr size_t cache_floats = 512 * 1024 / sizeof(float);

Matrix plan_matrix(const Layer& layer, size_t lanes, Carver& packed) {
  const size_t inputs = layer.inputs + 1;
  const size_t outputs = layer.outputs;
  const bool line_per_input =
      inputs * round_up(outputs, lanes) <= outputs * round_up(inputs, lanes);
  const size_t columns = line_per_input ? outputs : inputs;
  Matrix matrix{line_per_input, line_per_input ? inputs : outputs, {}};
  const size_t at = packed.take(matrix.lines * round_up(columns, lanes));
  for (size_t first = 0; first < columns; first += block_columns) {
    const Range range{first, std::min(columns, first + block_columns)};
    matrix.blocks.push_back({at + first * matrix.lines, range, round_up(range.size(), lanes)});
  }
  return matrix;
}

Slab plan_slab(const Layout& layout, size_t rows, bool for_training) {
  const Shape& shape = layout.work.shape;
  Slab slab{rows, {}, 0};
  Carver memory;
  memory.take(1);

  // Deltas that the gradient reads only flipped are soon dead, and take turns in two panels.
  size_t widest_output = 0;
  for (const Layer& layer : shape.layers()) {
    widest_output = std::max(widest_output, layer.outputs);
  }
  const std::array turns{memory.take(widest_output * rows), memory.take(widest_output * rows)};

  for (size_t l = 0; l < shape.layers().size(); ++l) {
    const Layer& layer = shape.layers()[l];
    const Matrix& matrix = layout.matrices[l];
    const size_t targets = l == 0 ? layout.work.objective.columns(shape.outputs()) : 0;
    Places places{memory.take((1 + layer.inputs + targets) * rows), turns[l % 2], 0};
    if (for_training) {
      places.slopes = memory.take(layout.work.keeps_slopes() ? layer.outputs * rows : 0);
      places.flipped = memory.take(rows * round_up(matrix.columns(), layout.lanes));
      places.deltas = matrix.line_per_input ? places.deltas : memory.take(layer.outputs * rows);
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
  Carver packed;
  for (const Layer& layer : work.shape.layers()) {
    matrices.push_back(plan_matrix(layer, lanes, packed));
  }
  packed_floats = packed.size();
  training = plan_slab(*this, std::min(simd::panel_rows, round_up(work.rows, lanes)), true);
  slabs_per_seat = divide_up(work.rows, training.rows);
  prediction = plan_slab(*this, simd::panel_rows, false);
  piece_floats = (work.rows > most_rows_at_once ? tall_piece_lines : piece_lines) * block_columns;
  outgrows_cache = 3 * packed_floats + slabs_per_seat * training.floats > cache_floats;
}

std::vector<Piece> pieces_for(const Layout& layout, Seat seat) {
  const Range mine = share(layout.packed_floats, seat);
  std::vector<Piece> pieces;
  for (size_t l = 0; l < layout.matrices.size(); ++l) {
    const Matrix& matrix = layout.matrices[l];
    for (const Block& block : matrix.blocks) {
      // A line belongs to the seat that has its first float.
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
