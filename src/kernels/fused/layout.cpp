#include "kernels/fused/layout.hpp"

#include <array>
#include <utility>

#include "base/buffer.hpp"
#include "kernels/simd/sparse.hpp"
#include "kernels/simd/target.hpp"

namespace mlptrain::fused {
namespace {

// With its parameters and Adam's moments, a gradient chunk takes 12 kB of the L1 cache, beside 16
// kB of operand. Where the batch outgrows the L2 cache or must be packed into bfloat16, a taller
// chunk reuses each row more.
constexpr size_t chunk_lines = 12;
constexpr size_t tall_chunk_lines = 192;
// A sparse product uses under half of the operand's vectors for each line, so it takes more lines
// (a square block and its biases) to amortise loading them, unless the batch has only `few_rows`.
constexpr size_t sparse_chunk_lines = block_columns + 1;
constexpr size_t few_rows = 16;

// A sparse product works on one line at a time. A shorter line has too few independent sums to hide
// the latency of FMA.
constexpr size_t least_sparse_columns = 49;

constexpr size_t mask_floats = sizeof(simd::Mask) / sizeof(float);

// The smallest second-level cache among recent server CPUs is 512 kB.
constexpr size_t cache_floats = 512 * 1024 / sizeof(float);

Matrix plan_matrix(const Layout& layout, size_t l, LayoutBuilder& packed) {
  const std::span layers = layout.workload.spec.layers();
  const size_t lanes = layout.lanes;
  const size_t inputs = layers[l].inputs + 1;
  const size_t outputs = layers[l].outputs;
  // The lines that can be skipped are a ReLU's: the first layer's outputs, and any other's inputs.
  const bool skips_zeros = !layout.workload.keeps_slopes() && layers.size() > 1 &&
                           lanes >= simd::least_sparse_lanes &&
                           (l > 0 ? outputs : inputs) >= least_sparse_columns;
  const bool line_per_input =
      skips_zeros ? l > 0 : inputs * round_up(outputs, lanes) <= outputs * round_up(inputs, lanes);
  const size_t columns = line_per_input ? outputs : inputs;
  Matrix matrix{line_per_input, line_per_input ? inputs : outputs, {}, skips_zeros};
  const size_t at = packed.take(matrix.lines * round_up(columns, lanes));
  for (size_t first = 0; first < columns; first += block_columns) {
    const Range range{first, std::min(columns, first + block_columns)};
    matrix.blocks.push_back({at + first * matrix.lines, range, round_up(range.size(), lanes)});
  }
  return matrix;
}

WorkspaceLayout plan_workspace(const Layout& layout, size_t rows, bool for_training) {
  const NetworkSpec& spec = layout.workload.spec;
  WorkspaceLayout workspace{rows, {}, 0};
  LayoutBuilder memory;
  memory.take(1);  // the row count

  // Deltas that the gradient reads only transposed are short-lived, so two panels serve all layers.
  const size_t widest_output = std::ranges::max(spec.layers(), {}, &Layer::outputs).outputs;
  const auto take_panel = [&](size_t units) {
    return memory.take((units + 3) * rows);  // `scatter` writes four units at a time.
  };
  const std::array ping_pong{take_panel(widest_output), take_panel(widest_output)};

  for (size_t l = 0; l < spec.layers().size(); ++l) {
    const Layer& layer = spec.layers()[l];
    const Matrix& matrix = layout.matrices[l];
    const size_t targets = l == 0 ? layout.workload.objective.columns(spec.outputs()) : 0;
    LayerOffsets offsets{take_panel(1 + layer.inputs + targets), ping_pong[l % 2], 0};
    offsets.masks = memory.take(layout.skips_zeros ? mask_floats * (1 + layer.inputs) : 0);
    if (for_training) {
      offsets.slopes = memory.take(layout.workload.keeps_slopes() ? layer.outputs * rows : 0);
      offsets.transposed = memory.take(rows * round_up(matrix.columns(), layout.lanes));
      offsets.deltas = matrix.line_per_input ? offsets.deltas : take_panel(layer.outputs);
    }
    workspace.layers.push_back(offsets);
  }
  workspace.floats = memory.size();
  return workspace;
}

void plan_channels(Layout& layout) {
  const Objective& objective = layout.workload.objective;
  layout.channel_per_output =
      objective.distinct(&Partial::output).size() <= objective.distinct(&Partial::input).size();
  const auto end = layout.channel_per_output ? &Partial::output : &Partial::input;
  for (const size_t unit : objective.distinct(end)) {
    Channel& channel = layout.channels.emplace_back(Channel{unit});
    for (size_t i = 0; i < objective.partials.size(); ++i) {
      if (objective.partials[i].*end == unit) {
        channel.partials.push_back(i);
      }
    }
  }
}

}  // namespace

size_t Matrix::position(size_t input, size_t output) const {
  const size_t line = line_per_input ? input : output;
  const size_t column = line_per_input ? output : input;
  const Block& block = blocks[column / block_columns];
  return block.at + line * block.stride + column % block_columns;
}

Layout::Layout(Workload planned) : workload(std::move(planned)), lanes(simd::lanes()) {
  LayoutBuilder packed;
  for (size_t l = 0; l < workload.spec.layers().size(); ++l) {
    matrices.push_back(plan_matrix(*this, l, packed));
    skips_zeros = skips_zeros || matrices.back().skips_zeros;
  }
  packed_floats = packed.size();
  training =
      plan_workspace(*this, std::min(simd::panel_rows, round_up(workload.rows, lanes)), true);
  plan_channels(*this);
  workspaces_per_worker = divide_up(workload.rows, training.rows) * (1 + channels.size());
  prediction = plan_workspace(*this, prediction_rows(workload.spec), false);
  const bool is_tall = workload.rows > most_rows_at_once || workload.precision == Precision::bf16;
  chunk_floats = block_columns * (is_tall                                   ? tall_chunk_lines
                                  : skips_zeros && workload.rows > few_rows ? sparse_chunk_lines
                                                                            : chunk_lines);
  outgrows_cache = 3 * packed_floats + workspaces_per_worker * training.floats > cache_floats;
}

std::vector<GradientChunk> gradient_chunks(const Layout& layout, WorkerId worker) {
  const Range mine = share(layout.packed_floats, worker);
  std::vector<GradientChunk> chunks;
  for (size_t l = 0; l < layout.matrices.size(); ++l) {
    const Matrix& matrix = layout.matrices[l];
    for (const Block& block : matrix.blocks) {
      // A line belongs to the worker that has its first float.
      const auto lines_before = [&](size_t at) {
        return std::min(matrix.lines, divide_up(at - std::min(at, block.at), block.stride));
      };
      const size_t end = lines_before(mine.end);
      for (size_t line = lines_before(mine.begin); line < end; line = chunks.back().lines.end) {
        chunks.push_back(
            {l, &block, {line, std::min(end, line + layout.chunk_floats / block.stride)}});
      }
    }
  }
  return chunks;
}

}  // namespace mlptrain::fused
