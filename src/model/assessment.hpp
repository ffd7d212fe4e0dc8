#pragma once

#include "model/blend.hpp"
#include "model/score.hpp"

namespace mlptrain {

/// Compares predictions with rows whose targets are known, output by output.
class Assessment {
 public:
  /// For this model, or for others with its columns.
  explicit Assessment(const Model& model);

  /// The block's rows are in the user's units, and end with the schema's derivatives. `result` is
  /// what the blend made of them, and `numbers` are their places in their files.
  void add(const Blend& blend, Block block, const BlendPredictor::Result& result,
           std::span<const size_t> numbers);

  /// Gives a regression's score its lists of errors. A derivative that no row has is left out.
  void list_errors(Score& score) const;
  /// Replaces its RMSE, MAE and R² too, which were summed from float32 values.
  void complete(Score& score) const;

 private:
  Transforms transforms_;
  std::vector<Derivative> known_;
  std::vector<ErrorSums> outputs_;
  std::vector<ErrorSums> derivatives_;
};

}  // namespace mlptrain
