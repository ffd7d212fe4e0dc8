#pragma once

#include <memory>
#include <vector>

#include "base/buffer.hpp"
#include "base/thread_pool.hpp"
#include "kernels/backend.hpp"
#include "model/encoder.hpp"
#include "model/model.hpp"

namespace mlptrain {

/// Runs a model on blocks of raw rows, with the kernels that training uses.
class Predictor {
 public:
  /// The model must outlive this object.
  Predictor(const Model& model, size_t threads);

  /// Its views are valid until the next call.
  struct Result {
    Rows scaled_rows;
    const float* outputs;  ///< `[row][output]`, still scaled, or logits. An ensemble's mean.
    /// For an ensemble, the members' standard deviation: of each output, or of each probability.
    const float* spreads;
  };

  /// A row is the model's inputs, perhaps followed by its targets and more. A missing value that
  /// the model does not fill gives outputs of NaN.
  Result operator()(Block block);
  /// The same, for rows that are already scaled.
  Result operator()(Rows rows);

  [[nodiscard]] const Encoder& encoder() const { return encoder_; }

 private:
  void run_networks(Rows rows);
  void combine_members(Rows rows);

  const Model& model_;
  Encoder encoder_;
  Transforms target_transforms_;
  std::unique_ptr<Backend> backend_;
  Buffer parameters_;
  Buffer members_;  // An ensemble's packed parameters, each copied to `parameters_` in turn.
  ThreadPool threads_;
  std::vector<std::unique_ptr<Pass>> passes_;
  Buffer scaled_;
  std::vector<const float*> rows_;
  std::vector<float> outputs_;
  std::vector<float> spreads_;
};

}  // namespace mlptrain
