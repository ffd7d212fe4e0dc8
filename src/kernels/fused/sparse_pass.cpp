#include "kernels/fused/sparse_pass.hpp"

#include <array>

#include "kernels/simd/sparse.hpp"

namespace mlptrain::fused {
namespace {

static_assert(block_columns == simd::mask_bits && simd::panel_rows == simd::mask_bits);

// Transposing the weights costs as much as this many rows without a zero.
constexpr size_t overhead_rows = 2;

// Calls `visit(range)` for each block of these units.
template <class Visit>
void for_each_block(size_t units, const Visit& visit) {
  for (size_t first = 0; first < units; first += block_columns) {
    visit(Range{first, std::min(units, first + block_columns)});
  }
}

}  // namespace

SparsePass::SparsePass(const Layout& layout, const float* parameters)
    : layout_(layout),
      parameters_(parameters),
      break_even_(simd::break_even_density()),
      is_sparse_(layout.matrices.size() + 1) {
  if (layout.skips_zeros) {
    size_t widest = 0;
    for (const Layer& layer : layout.workload.spec.layers()) {
      by_row_.emplace_back(round_up(layer.inputs, block_columns));
      widest = std::max(widest, layer.outputs);
    }
    transposed_weights_.resize(block_columns * block_columns);
    results_.resize(round_up(widest, block_columns) * simd::panel_rows);
  }
}

void SparsePass::find_nonzeros(const PanelView& view, size_t layer) {
  const size_t inputs = layout_.workload.spec.layers()[layer].inputs;
  simd::Mask* by_unit = view.masks(layer);
  by_unit[0] = ~simd::Mask{0};
  size_t count = overhead_rows * inputs;
  for_each_block(inputs, [&](Range units) {
    count += simd::find_nonzeros(view.inputs(layer).from(1 + units.begin), units.size(), view.rows,
                                 by_unit + 1 + units.begin, by_row(layer, units.begin));
  });
  const size_t lanes = inputs * layout_.whole_vectors(view.rows);
  is_sparse_[layer] = static_cast<double>(count) < break_even_ * static_cast<double>(lanes);
}

void SparsePass::forward(const PanelView& view, size_t layer) {
  const size_t inputs = layout_.workload.spec.layers()[layer].inputs;
  const bool is_hidden = layer + 1 < layout_.matrices.size();
  const simd::Panel from = view.inputs(layer);
  for (const Block& block : layout_.matrices[layer].blocks) {
    for_each_block(inputs, [&](Range units) {
      const size_t line = 1 + units.begin;
      const std::array<simd::KBlock, 2> biases_and_weights{
          {{from.data, from.stride, weights(block, 0), 1},
           {from.from(line).data, from.stride, weights(block, line), units.size(),
            by_row(layer, units.begin)}}};
      const bool accumulate = units.begin > 0;
      simd::multiply_sparse({.order = simd::StorageOrder::column_major,
                             .epilogue = is_hidden && units.end == inputs ? simd::Epilogue::relu
                                                                          : simd::Epilogue::none,
                             .accumulate = accumulate,
                             .k_blocks = std::span(biases_and_weights).subspan(accumulate ? 1 : 0),
                             .lines = {0, view.rows},
                             .columns = block.stride,
                             .stride = block.stride,
                             .out = results_.data(),
                             .prefetch = prefetch_from(block, 1 + units.end)});
    });
    simd::scatter({results_.data(), block.stride}, view.rows, block.columns.size(),
                  view.outputs(layer).from(block.columns.begin).data, view.workspace.rows);
  }
}

void SparsePass::backward(const PanelView& view, size_t layer) {
  const size_t inputs = layout_.workload.spec.layers()[layer].inputs;
  const Matrix& below = layout_.matrices[layer - 1];
  float* results =
      below.line_per_input ? view.transposed(layer - 1, below.blocks[0]) : results_.data();
  const auto result_of = [&](Range units) {
    return simd::Panel{results + units.begin * view.workspace.rows,
                       layout_.whole_vectors(units.size())};
  };
  for (const Block& block : layout_.matrices[layer].blocks) {
    const simd::KBlock deltas{view.transposed(layer, block), block.stride,
                              transposed_weights_.data(), block.columns.size(),
                              by_row(layer + 1, block.columns.begin)};
    for_each_block(inputs, [&](Range units) {
      const simd::Panel result = result_of(units);
      simd::scatter({weights(block, 1 + units.begin), block.stride}, units.size(),
                    block.columns.size(), transposed_weights_.data(), result.stride);
      simd::multiply_sparse({.order = simd::StorageOrder::row_major,
                             .accumulate = block.columns.begin > 0,
                             .k_blocks = {&deltas, 1},
                             .lines = {0, view.rows},
                             .columns = result.stride,
                             .stride = result.stride,
                             .out = result.data,
                             .prefetch = prefetch_from(block, 1 + units.end)});
    });
  }
  const bool needs_panel = !below.line_per_input || (layer > 1 && !is_faster_backward(layer - 1));
  for_each_block(inputs, [&](Range units) {
    const simd::Panel result = result_of(units);
    simd::apply_masks({by_row(layer, units.begin), view.rows}, result.data, result.stride);
    if (needs_panel) {
      simd::scatter(result, view.rows, units.size(), view.deltas(layer - 1).from(units.begin).data,
                    view.workspace.rows);
    }
  });
}

// Both passes read a layer's weights in memory order, so the next ones start at `line`.
PrefetchQueue* SparsePass::prefetch_from(const Block& block, size_t line) {
  queue_.clear();
  queue_.add({weights(block, line), block_columns * block_columns});
  return layout_.outgrows_cache ? &queue_ : nullptr;
}

}  // namespace mlptrain::fused
