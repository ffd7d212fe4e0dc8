#pragma once

#include <memory>
#include <vector>

#include "base/buffer.hpp"
#include "base/threads.hpp"
#include "kernels/backend.hpp"
#include "model/model.hpp"

namespace mlptrain {

/// Runs a model on blocks of raw rows, with the kernels that training uses.
class Predictor {
 public:
  /// The model must outlive this object.
  Predictor(const Model& model, size_t threads);

  /// Both are valid until the next call.
  struct Result {
    Rows scaled_rows;
    const float* outputs;  ///< `[row][output]`, still scaled, or logits.
  };

  /// A row is the model's inputs, perhaps followed by its targets.
  Result operator()(Block block);

 private:
  const Model& model_;
  std::unique_ptr<Backend> backend_;
  Buffer parameters_;
  Threads threads_;
  std::vector<std::unique_ptr<Pass>> passes_;
  Buffer scaled_;
  std::vector<const float*> rows_;
  std::vector<float> outputs_;
};

}  // namespace mlptrain
