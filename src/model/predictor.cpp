#include "model/predictor.hpp"

#include "kernels/simd/panel.hpp"

namespace mlptrain {

Predictor::Predictor(const Model& model, size_t threads)
    : model_(model),
      backend_(make_backend(BackendKind::automatic,
                            {model.network.shape, model.loss, simd::panel_rows})),
      parameters_(backend_->packed_floats()),
      threads_(threads) {
  backend_->pack(model.network.parameters, parameters_.data());
  for (size_t thread = 0; thread < threads; ++thread) {
    passes_.push_back(backend_->make_pass(parameters_.data(), {}));
  }
}

Predictor::Result Predictor::operator()(Block block) {
  const size_t inputs = model_.network.shape.inputs();
  const size_t outputs = model_.network.shape.outputs();
  if (scaled_.size() < block.rows * block.width) {
    scaled_.resize(block.rows * block.width);
  }
  rows_.resize(block.rows);
  outputs_.resize(block.rows * outputs);

  for (size_t row = 0; row < block.rows; ++row) {
    float* scaled = scaled_.data() + row * block.width;
    for (size_t i = 0; i < inputs; ++i) {
      scaled[i] = model_.input_scaling.to_network(i, block.row(row)[i]);
    }
    for (size_t i = inputs; i < block.width; ++i) {
      scaled[i] = model_.target_scaling.to_network(i - inputs, block.row(row)[i]);
    }
    rows_[row] = scaled;
  }
  threads_.run([&](size_t thread) {
    const Range mine = share(block.rows, {thread, threads_.count()}, line_floats);
    passes_[thread]->predict(Rows(rows_).subspan(mine.begin, mine.size()),
                             outputs_.data() + mine.begin * outputs);
  });
  return {rows_, outputs_.data()};
}

}  // namespace mlptrain
