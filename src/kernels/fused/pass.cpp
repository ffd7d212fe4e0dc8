#include "kernels/fused/pass.hpp"

#include "kernels/simd/activation.hpp"
#include "kernels/simd/arrays.hpp"
#include "kernels/simd/loss.hpp"
#include "kernels/simd/sparse.hpp"

namespace mlptrain::fused {

using simd::Finish;
using simd::Panel;
using simd::Product;
using simd::Walk;

// Of a block of weights. Its part of a panel then stays in the first-level cache for all the tiles.
constexpr size_t stretch_lines = 64;

FusedPass::FusedPass(const Layout& layout, const float* parameters, Pool pool)
    : layout_(layout),
      parameters_(parameters),
      skipper_(layout, parameters),
      pool_(pool),
      prediction_slab_(layout.prediction.floats),
      predicted_rows_(layout.prediction.rows * layout.work.spec.outputs()),
      pieces_(pieces_for(layout, pool.id)) {
  if (pool.memory == nullptr) {
    own_slabs_.resize(layout.slabs_per_worker * layout.training.floats);
    pool_.memory = own_slabs_.data();
  }
  for (size_t index = 0; index < layout.slabs_per_worker; ++index) {
    // Touching it now puts the memory near this core, and keeps page faults out of the first step.
    float* slab = training_slab(pool.id.index, index);
    std::fill_n(slab, layout.training.floats, 0.0F);
    write_ones({layout.training, slab, 0});
  }
  write_ones({layout.prediction, prediction_slab_.data(), 0});

  size_t most_stretches = pool.id.count * layout.slabs_per_worker;
  for (const Matrix& matrix : layout.matrices) {
    most_stretches = std::max({most_stretches, matrix.blocks.size(), matrix.lines / stretch_lines});
  }
  stretches_.reserve(most_stretches);
}

double FusedPass::propagate(const Batch& batch) {
  const Workload& work = layout_.work;
  const size_t inputs = work.spec.inputs();
  const size_t outputs = work.spec.outputs();
  double loss = 0;
  Rows waiting = batch.rows;
  for (size_t index = 0; index < layout_.slabs_per_worker; ++index) {
    const Rows rows = waiting.first(std::min(waiting.size(), layout_.training.rows));
    const Cargo cargo{
        layout_.training, training_slab(pool_.id.index, index), rows.size(),
        work.spec.dropout() > 0 ? batch.keys + (batch.rows.size() - waiting.size()) : nullptr};
    waiting = waiting.subspan(rows.size());
    // Rewriting an equal count would take its cache line from the workers that read it.
    if (cargo.memory[0] != static_cast<float>(rows.size())) {
      cargo.memory[0] = static_cast<float>(rows.size());
    }
    if (!rows.empty()) {
      const Panel sample = cargo.inputs(0).from(1);
      simd::gather(rows, {0, inputs + work.objective.columns(outputs)}, sample);
      loss += simd::differentiate(work.objective, {forward(cargo), sample.from(inputs), outputs,
                                                   rows.size(), batch.global_rows});
      backward(cargo);
    }
  }
  return loss;
}

void FusedPass::gradient(GradientSink& sink) {
  const Block* collected = nullptr;
  for (const Piece& piece : pieces_) {
    const Block& block = *piece.block;
    if (std::exchange(collected, &block) != &block) {
      collect_stretches(piece);
    }
    const Range range{block.at + piece.lines.begin * block.stride,
                      block.at + piece.lines.end * block.stride};
    const Product product{.walk = Walk::along,
                          .stretches = stretches_,
                          .lines = piece.lines,
                          .columns = block.stride,
                          .stride = block.stride,
                          .out = sink.open(range),
                          .ahead = ahead()};
    if (layout_.outgrows_cache && layout_.work.rows <= most_rows_at_once) {
      queue_.clear();
      sink.expect(range, queue_);
    }
    if (layout_.matrices[piece.layer].skips) {
      multiply_sparse_stretches(product);
    } else if (layout_.work.rows > most_rows_at_once) {
      multiply_by_stretches(product);
    } else {
      simd::multiply(product);
    }
    sink.close(range);
  }
}

void FusedPass::predict(Rows rows, float* outputs) {
  const NetworkSpec& spec = layout_.work.spec;
  while (!rows.empty()) {
    const size_t count = std::min(rows.size(), layout_.prediction.rows);
    const Cargo cargo{layout_.prediction, prediction_slab_.data(), count};
    simd::gather(rows.first(count), {0, spec.inputs()}, cargo.inputs(0).from(1));
    simd::scatter(forward(cargo), spec.outputs(), count, predicted_rows_.data(), spec.outputs());
    outputs = std::copy_n(predicted_rows_.data(), count * spec.outputs(), outputs);
    rows = rows.subspan(count);
  }
}

float* FusedPass::training_slab(size_t id, size_t index) const {
  return pool_.memory + (id * layout_.slabs_per_worker + index) * layout_.training.floats;
}

void FusedPass::write_ones(const Cargo& cargo) const {
  for (size_t l = 0; l < layout_.matrices.size(); ++l) {
    std::fill_n(cargo.inputs(l).data, cargo.slab.rows, 1.0F);
  }
}

Panel FusedPass::forward(const Cargo& cargo) {
  const size_t last = layout_.matrices.size() - 1;
  for (size_t l = 0; l <= last; ++l) {
    if (l > 0 && layout_.skips_zeros) {
      skipper_.mark(cargo, l);
    }
    if (skipper_.pays_forward(l)) {
      skipper_.forward(cargo, l);
    } else {
      forward_densely(cargo, l);
    }
  }
  return cargo.outputs(last);
}

void FusedPass::forward_densely(const Cargo& cargo, size_t layer) {
  const Matrix& matrix = layout_.matrices[layer];
  const bool is_hidden = layer + 1 < layout_.matrices.size();
  const bool in_tiles = layout_.work.spec.activation() == Activation::relu && cargo.keys == nullptr;
  Product product{.finish = is_hidden && in_tiles ? Finish::relu : Finish::plain,
                  .lines = {0, layout_.work.spec.layers()[layer].outputs},
                  .columns = layout_.whole_vectors(cargo.rows),
                  .stride = cargo.slab.rows,
                  .out = cargo.outputs(layer).data,
                  .ahead = ahead()};
  if (matrix.line_per_input) {
    sum_over_lines(matrix, cargo.inputs(layer).data, product);
  } else {
    sum_over_columns(matrix, cargo.inputs(layer).data, product);
  }
  if (is_hidden && !in_tiles) {
    activate(cargo, layer);
  }
}

void FusedPass::activate(const Cargo& cargo, size_t layer) const {
  const Workload& work = layout_.work;
  const std::span values(cargo.outputs(layer).data,
                         work.spec.layers()[layer].outputs * cargo.slab.rows);
  float* slopes = &cargo.slab == &layout_.training ? cargo.slopes(layer) : nullptr;
  simd::activate(work.spec.activation(), values, slopes);
  if (cargo.keys != nullptr) {
    simd::thin_panel({Dropout(work.spec.dropout()),
                      {cargo.keys, cargo.rows},
                      work.spec.units_of(layer),
                      values.data(),
                      slopes},
                     cargo.slab.rows);
  }
}

void FusedPass::backward(const Cargo& cargo) {
  size_t l = layout_.matrices.size() - 1;
  for (flip(cargo, l); l > 0; --l) {
    const bool skips = skipper_.pays_backward(l);
    if (skips) {
      skipper_.backward(cargo, l);
    } else {
      backward_densely(cargo, l);
    }
    if (!skips || !layout_.matrices[l - 1].line_per_input) {
      flip(cargo, l - 1);
    }
  }
}

void FusedPass::backward_densely(const Cargo& cargo, size_t layer) {
  const Matrix& matrix = layout_.matrices[layer];
  const size_t inputs = layout_.work.spec.layers()[layer].inputs;
  const bool has_slopes = layout_.work.keeps_slopes();
  Product product{.finish = has_slopes ? Finish::plain : Finish::relu_gradient,
                  .lines = {1, 1 + inputs},
                  .columns = layout_.whole_vectors(cargo.rows),
                  .stride = cargo.slab.rows,
                  .out = cargo.deltas(layer - 1).data,
                  .activations = cargo.outputs(layer - 1).data,
                  .ahead = ahead()};
  if (matrix.line_per_input) {
    sum_over_columns(matrix, cargo.deltas(layer).data, product);
  } else {
    sum_over_lines(matrix, cargo.deltas(layer).data, product);
  }
  if (has_slopes) {
    simd::scale(cargo.slopes(layer - 1), {cargo.deltas(layer - 1).data, inputs * cargo.slab.rows});
  }
}

// The gradient sums over rows, so one of its operands must have its vectors along the units.
void FusedPass::flip(const Cargo& cargo, size_t layer) const {
  const Matrix& matrix = layout_.matrices[layer];
  const Panel panel = matrix.line_per_input ? cargo.deltas(layer) : cargo.inputs(layer);
  for (const Block& block : matrix.blocks) {
    simd::scatter(panel.from(block.columns.begin), block.columns.size(), cargo.rows,
                  cargo.flipped(layer, block), block.stride);
  }
}

// These two multiply a matrix with the panel `from`. `product` says which results are wanted, and
// where, and is used up: a copy would stall on its fresh fields.
// Here the panel has a unit for each line, and the results are columns.
void FusedPass::sum_over_lines(const Matrix& matrix, const float* from, Product& product) {
  const Range wanted = product.lines;
  product.walk = Walk::across;
  for (const Block& block : matrix.blocks) {
    stretches_.clear();
    for (size_t line = 0; line < matrix.lines; line += stretches_.back().length) {
      // The constant input makes a matrix one line longer than a round number.
      const size_t left = matrix.lines - line;
      stretches_.push_back({parameters_ + block.at + line * block.stride, block.stride,
                            from + line * product.stride,
                            left < 2 * stretch_lines ? left : stretch_lines});
    }
    const size_t skipped = wanted.begin - std::min(wanted.begin, block.columns.begin);
    product.stretches = stretches_;
    product.lines = {skipped, block.columns.size()};
    multiply_by_stretches(product);
    product.out += product.lines.size() * product.stride;
    if (product.activations != nullptr) {
      product.activations += product.lines.size() * product.stride;
    }
  }
}

// Where the cache is too small, takes every tile through one stretch before the next, which it
// fetches meanwhile.
void FusedPass::multiply_by_stretches(const Product& whole) {
  if (whole.ahead == nullptr) {
    simd::multiply(whole);
    return;
  }
  Product part = whole;
  for (const simd::Stretch& stretch : whole.stretches) {
    const bool last = &stretch == &whole.stretches.back();
    queue_.clear();
    if (whole.walk == Walk::across) {
      // The weights that follow in memory are the next ones that a forward pass needs.
      const size_t floats = stretch.length * stretch.stride;
      queue_.add({stretch.scalars + floats, floats});
    } else if (!last) {
      queue_.add({(&stretch + 1)->vectors, (&stretch + 1)->length * whole.stride});
    }
    part.stretches = {&stretch, 1};
    part.finish = last ? whole.finish : Finish::plain;
    simd::multiply(part);
    part.continues = true;
  }
}

// Takes as many stretches at a time as keep their vectors in the first-level cache.
void FusedPass::multiply_sparse_stretches(const Product& whole) {
  const size_t most = simd::panel_rows / layout_.training.rows;
  Product part = whole;
  for (std::span left = whole.stretches; !left.empty(); part.continues = true) {
    part.stretches = left.first(std::min(most, left.size()));
    left = left.subspan(part.stretches.size());
    if (layout_.work.rows > most_rows_at_once && !left.empty()) {
      queue_.clear();
      queue_.add({left[0].vectors, left[0].length * whole.stride});
      queue_.add({left[0].scalars + whole.lines.begin * left[0].stride,
                  whole.lines.size() * left[0].stride});
    }
    simd::multiply_sparse(part);
  }
}

// Here the panel has a unit for each column, and the results are lines.
void FusedPass::sum_over_columns(const Matrix& matrix, const float* from, Product& product) {
  stretches_.clear();
  for (const Block& block : matrix.blocks) {
    stretches_.push_back({parameters_ + block.at, block.stride,
                          from + block.columns.begin * product.stride, block.columns.size()});
  }
  queue_.clear();
  if (product.activations != nullptr) {
    queue_.add({product.activations, product.lines.size() * product.stride});
  }
  product.walk = Walk::along;
  product.stretches = stretches_;
  simd::multiply(product);
}

// One stretch for each slab of the pool, in the order of the batch.
void FusedPass::collect_stretches(const Piece& piece) {
  const Matrix& matrix = layout_.matrices[piece.layer];
  stretches_.clear();
  for (size_t index = 0; index < pool_.id.count * layout_.slabs_per_worker; ++index) {
    float* slab = training_slab(0, index);
    const Cargo cargo{layout_.training, slab, static_cast<size_t>(slab[0])};
    const Panel lines =
        matrix.line_per_input ? cargo.inputs(piece.layer) : cargo.deltas(piece.layer);
    stretches_.push_back(
        {lines.data, lines.stride, cargo.flipped(piece.layer, *piece.block), cargo.rows});
    if (matrix.skips) {
      stretches_.back().masks = piece.layer > 0 ? cargo.masks(piece.layer) : cargo.masks(1) + 1;
    }
  }
}

}  // namespace mlptrain::fused
