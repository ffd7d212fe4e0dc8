#include "kernels/fused/pass.hpp"

#include "kernels/simd/activation.hpp"
#include "kernels/simd/bf16.hpp"
#include "kernels/simd/loss.hpp"
#include "kernels/simd/sparse.hpp"

namespace mlptrain::fused {

using simd::Epilogue;
using simd::Panel;
using simd::Product;
using simd::StorageOrder;

// The lines of weights in a k-block. The matching 64 units of a panel stay in L1 for all its tiles.
constexpr size_t k_block_lines = 64;

FusedPass::FusedPass(const Layout& layout, const float* parameters)
    : layout_(layout),
      parameters_(parameters),
      multiply_(layout.workload.precision == Precision::bf16 ? simd::multiply_bf16
                                                             : simd::multiply),
      sparse_(layout, parameters),
      prediction_workspace_(layout.prediction.floats),
      predicted_rows_(layout.prediction.rows * layout.workload.spec.outputs()) {
  write_ones({layout.prediction, prediction_workspace_.data(), 0});
}

FusedPass::FusedPass(const Layout& layout, const float* parameters, Pool pool)
    : FusedPass(layout, parameters) {
  pool_ = pool;
  chunks_ = gradient_chunks(layout, pool.worker);
  if (pool.memory == nullptr) {
    own_workspaces_.resize(layout.workspaces_per_worker * layout.training.floats);
    pool_.memory = own_workspaces_.data();
  }
  for (size_t index = 0; index < layout.workspaces_per_worker; ++index) {
    // First touch puts the memory on this core's NUMA node, and keeps page faults out of step 1.
    float* memory = training_workspace(pool.worker.index, index);
    std::fill_n(memory, layout.training.floats, 0.0F);
    if (index % (1 + layout.channels.size()) == 0) {  // The tangent of a constant is zero.
      write_ones({layout.training, memory, 0});
    }
  }
  second_order_.resize(layout.channels.empty() ? 0 : second_order_floats());

  size_t most_k_blocks = pool.worker.count * layout.workspaces_per_worker;
  for (const Matrix& matrix : layout.matrices) {
    most_k_blocks = std::max({most_k_blocks, matrix.blocks.size(), matrix.lines / k_block_lines});
  }
  k_blocks_.reserve(most_k_blocks);
}

double FusedPass::propagate(const Batch& batch) {
  const Workload& workload = layout_.workload;
  const size_t inputs = workload.spec.inputs();
  const size_t outputs = workload.spec.outputs();
  double loss = 0;
  Rows remaining = batch.rows;
  const size_t workspaces = 1 + layout_.channels.size();
  for (size_t index = 0; index < layout_.workspaces_per_worker; index += workspaces) {
    const Rows rows = remaining.first(std::min(remaining.size(), layout_.training.rows));
    const PanelView view{
        layout_.training, training_workspace(pool_.worker.index, index), rows.size(),
        workload.spec.dropout() > 0 ? batch.keys + (batch.rows.size() - remaining.size())
                                    : nullptr};
    remaining = remaining.subspan(rows.size());
    // Rewriting an equal count would take its cache line from the workers that read it.
    if (view.memory[0] != static_cast<float>(rows.size())) {
      for (size_t i = 0; i < workspaces; ++i) {
        view.memory[i * layout_.training.floats] = static_cast<float>(rows.size());
      }
    }
    if (rows.empty()) {
      continue;
    }
    const Panel sample = view.inputs(0).from(1);
    simd::gather(rows, {0, inputs + workload.objective.columns(outputs)}, sample);
    const Panel predictions = workspaces > 1 ? forward_with_curvatures(view) : forward(view);
    loss += simd::loss_gradient(workload.objective, {predictions, sample.from(inputs), outputs,
                                                     rows.size(), batch.global_rows});
    workspaces > 1 ? backward_with_partials(view, batch.global_rows) : backward(view);
  }
  return loss;
}

void FusedPass::gradient(GradientSink& sink) {
  const Block* collected = nullptr;
  for (const GradientChunk& chunk : chunks_) {
    const Block& block = *chunk.block;
    if (std::exchange(collected, &block) != &block) {
      collect_k_blocks(chunk);
    }
    const Range range{block.at + chunk.lines.begin * block.stride,
                      block.at + chunk.lines.end * block.stride};
    const Product product{.order = StorageOrder::row_major,
                          .k_blocks = k_blocks_,
                          .lines = chunk.lines,
                          .columns = block.stride,
                          .stride = block.stride,
                          .out = sink.open(range),
                          .prefetch = prefetch()};
    if (layout_.outgrows_cache && layout_.workload.rows <= most_rows_at_once) {
      queue_.clear();
      sink.expect(range, queue_);
    }
    if (layout_.matrices[chunk.layer].skips_zeros) {
      multiply_sparse_k_blocks(product);
    } else if (layout_.workload.rows > most_rows_at_once) {
      multiply_k_blocks(product);
    } else {
      multiply_(product);
    }
    sink.close(range);
  }
}

void FusedPass::predict(Rows rows, float* outputs) {
  const NetworkSpec& spec = layout_.workload.spec;
  const auto for_training = std::exchange(multiply_, simd::multiply);
  while (!rows.empty()) {
    const size_t count = std::min(rows.size(), layout_.prediction.rows);
    const PanelView view{layout_.prediction, prediction_workspace_.data(), count};
    simd::gather(rows.first(count), {0, spec.inputs()}, view.inputs(0).from(1));
    simd::scatter(forward(view), spec.outputs(), count, predicted_rows_.data(), spec.outputs());
    outputs = std::copy_n(predicted_rows_.data(), count * spec.outputs(), outputs);
    rows = rows.subspan(count);
  }
  multiply_ = for_training;
}

float* FusedPass::training_workspace(size_t worker, size_t index) const {
  return pool_.memory + (worker * layout_.workspaces_per_worker + index) * layout_.training.floats;
}

void FusedPass::write_ones(const PanelView& view) const {
  for (size_t l = 0; l < layout_.matrices.size(); ++l) {
    std::fill_n(view.inputs(l).data, view.workspace.rows, 1.0F);
  }
}

Panel FusedPass::forward(const PanelView& view) {
  const size_t last = layout_.matrices.size() - 1;
  for (size_t l = 0; l <= last; ++l) {
    if (l > 0 && layout_.skips_zeros) {
      sparse_.find_nonzeros(view, l);
    }
    if (sparse_.is_faster_forward(l)) {
      sparse_.forward(view, l);
    } else {
      forward_dense(view, l);
    }
  }
  return view.outputs(last);
}

void FusedPass::forward_dense(const PanelView& view, size_t layer) {
  const Matrix& matrix = layout_.matrices[layer];
  const Workload& workload = layout_.workload;
  const bool is_hidden = layer + 1 < layout_.matrices.size();
  const bool has_slopes = is_hidden && workload.keeps_slopes();
  Product product{
      .epilogue = has_slopes  ? Epilogue::activation
                  : is_hidden ? Epilogue::relu
                              : Epilogue::none,
      .activation = workload.spec.activation(),
      .lines = {0, workload.spec.layers()[layer].outputs},
      .columns = layout_.whole_vectors(view.rows),
      .stride = view.workspace.rows,
      .out = view.outputs(layer).data,
      .slopes = has_slopes && &view.workspace == &layout_.training ? view.slopes(layer) : nullptr,
      .prefetch = prefetch()};
  if (matrix.line_per_input) {
    sum_over_lines(matrix, view.inputs(layer).data, product);
  } else {
    sum_over_columns(matrix, view.inputs(layer).data, product);
  }
  if (is_hidden && view.keys != nullptr) {
    simd::dropout_panel({Dropout(workload.spec.dropout()),
                         {view.keys, view.rows},
                         workload.spec.units_of(layer),
                         view.outputs(layer).data,
                         view.slopes(layer)},
                        view.workspace.rows);
  }
}

void FusedPass::backward(const PanelView& view) {
  size_t l = layout_.matrices.size() - 1;
  for (transpose(view, l); l > 0; --l) {
    const bool skips_zeros = sparse_.is_faster_backward(l);
    if (skips_zeros) {
      sparse_.backward(view, l);
    } else {
      backward_dense(view, l);
    }
    if (!skips_zeros || !layout_.matrices[l - 1].line_per_input) {
      transpose(view, l - 1);
    }
  }
}

void FusedPass::backward_dense(const PanelView& view, size_t layer) {
  const Matrix& matrix = layout_.matrices[layer];
  const size_t inputs = layout_.workload.spec.layers()[layer].inputs;
  const bool has_slopes = layout_.workload.keeps_slopes();
  Product product{.epilogue = has_slopes ? Epilogue::gradient : Epilogue::relu_gradient,
                  .lines = {1, 1 + inputs},
                  .columns = layout_.whole_vectors(view.rows),
                  .stride = view.workspace.rows,
                  .out = view.deltas(layer - 1).data,
                  .slopes = has_slopes ? view.slopes(layer - 1) : view.outputs(layer - 1).data,
                  .prefetch = prefetch()};
  if (matrix.line_per_input) {
    sum_over_columns(matrix, view.deltas(layer).data, product);
  } else {
    sum_over_lines(matrix, view.deltas(layer).data, product);
  }
}

// The gradient sums over rows, so one of its operands must have its vectors along the units.
void FusedPass::transpose(const PanelView& view, size_t layer) const {
  const Matrix& matrix = layout_.matrices[layer];
  const Panel panel = matrix.line_per_input ? view.deltas(layer) : view.inputs(layer);
  for (const Block& block : matrix.blocks) {
    simd::scatter(panel.from(block.columns.begin), block.columns.size(), view.rows,
                  view.transposed(layer, block), block.stride);
  }
}

// Multiplies the matrix's transpose with the panel `from`, which has a unit for each line.
// `product` gives the wanted columns and their destination. It is modified in place, because
// copying a struct that was just written stalls store forwarding.
void FusedPass::sum_over_lines(const Matrix& matrix, const float* from, Product& product) {
  const Range wanted = product.lines;
  product.order = StorageOrder::column_major;
  for (const Block& block : matrix.blocks) {
    k_blocks_.clear();
    for (size_t line = 0; line < matrix.lines; line += k_blocks_.back().length) {
      // The constant input makes a matrix one line longer than a round number.
      const size_t left = matrix.lines - line;
      k_blocks_.push_back({parameters_ + block.at + line * block.stride, block.stride,
                           from + line * product.stride,
                           left < 2 * k_block_lines ? left : k_block_lines});
    }
    const size_t skipped = wanted.begin - std::min(wanted.begin, block.columns.begin);
    product.k_blocks = k_blocks_;
    product.lines = {skipped, block.columns.size()};
    multiply_k_blocks(product);
    product.out += product.lines.size() * product.stride;
    if (product.slopes != nullptr) {
      product.slopes += product.lines.size() * product.stride;
    }
  }
}

// Where the operands outgrow the cache, runs all tiles on one k-block while prefetching the next.
void FusedPass::multiply_k_blocks(const Product& whole) {
  if (whole.prefetch == nullptr) {
    multiply_(whole);
    return;
  }
  Product part = whole;
  for (const simd::KBlock& k_block : whole.k_blocks) {
    const bool last = &k_block == &whole.k_blocks.back();
    queue_.clear();
    if (whole.order == StorageOrder::column_major) {
      // The weights that follow in memory are the next ones that a forward pass needs.
      const size_t floats = k_block.length * k_block.stride;
      queue_.add({k_block.scalars + floats, floats});
    } else if (!last) {
      queue_.add({(&k_block + 1)->vectors, (&k_block + 1)->length * whole.stride});
    }
    part.k_blocks = {&k_block, 1};
    part.epilogue = last ? whole.epilogue : Epilogue::none;
    multiply_(part);
    part.accumulate = true;
  }
}

// Takes as many k-blocks at a time as keep their vectors in the L1 cache.
void FusedPass::multiply_sparse_k_blocks(const Product& whole) {
  const size_t most = simd::panel_rows / layout_.training.rows;
  Product part = whole;
  for (std::span left = whole.k_blocks; !left.empty(); part.accumulate = true) {
    part.k_blocks = left.first(std::min(most, left.size()));
    left = left.subspan(part.k_blocks.size());
    if (layout_.workload.rows > most_rows_at_once && !left.empty()) {
      queue_.clear();
      queue_.add({left[0].vectors, left[0].length * whole.stride});
      queue_.add({left[0].scalars + whole.lines.begin * left[0].stride,
                  whole.lines.size() * left[0].stride});
    }
    simd::multiply_sparse(part);
  }
}

// As `sum_over_lines`, without the transpose: `from` has a unit for each column.
void FusedPass::sum_over_columns(const Matrix& matrix, const float* from, Product& product) {
  k_blocks_.clear();
  for (const Block& block : matrix.blocks) {
    k_blocks_.push_back({parameters_ + block.at, block.stride,
                         from + block.columns.begin * product.stride, block.columns.size()});
  }
  queue_.clear();
  if (product.slopes != nullptr) {
    queue_.add({product.slopes, product.lines.size() * product.stride});
  }
  product.order = StorageOrder::row_major;
  product.k_blocks = k_blocks_;
  multiply_(product);
}

// The gradient sums over rows: one k-block for each workspace of the pool, in the batch's order.
void FusedPass::collect_k_blocks(const GradientChunk& chunk) {
  const Matrix& matrix = layout_.matrices[chunk.layer];
  k_blocks_.clear();
  for (size_t index = 0; index < pool_.worker.count * layout_.workspaces_per_worker; ++index) {
    float* memory = training_workspace(0, index);
    const PanelView view{layout_.training, memory, static_cast<size_t>(memory[0])};
    const Panel lines = matrix.line_per_input ? view.inputs(chunk.layer) : view.deltas(chunk.layer);
    k_blocks_.push_back(
        {lines.data, lines.stride, view.transposed(chunk.layer, *chunk.block), view.rows});
    if (matrix.skips_zeros) {
      k_blocks_.back().masks = chunk.layer > 0 ? view.masks(chunk.layer) : view.masks(1) + 1;
    }
  }
}

}  // namespace mlptrain::fused
