#pragma once

#include "base/buffer.hpp"
#include "kernels/simd/row.hpp"
#include "model/encoder.hpp"

namespace mlptrain {

/// Runs a model on one row at a time, as a solver's inner loop does, with vectors along the units.
/// For one row of net5 with AVX2 it takes 0.7 us, where `Predictor`, whose vectors run along the
/// rows, takes 1.2 us and `DoublePass` 5.4 us.
class RowPredictor {
 public:
  /// The model must outlive this object.
  explicit RowPredictor(const Model& model);

  /// Writes the transformed targets, or the probabilities. It allocates nothing.
  void operator()(const double* raw, double* outputs);

 private:
  const Model& model_;
  Encoder encoder_;
  Buffer matrices_;
  std::vector<simd::RowLayer> layers_;  // [member][layer]
  size_t stride_;
  Buffer values_;  // the inputs, and two rows that layers write alternately
  std::vector<double> member_outputs_;
};

/// Turns one network's outputs into transformed targets, or into probabilities. Networks are
/// averaged in these terms, and only their blend undoes a transform.
void unscale(const Model& model, std::span<const float> outputs, double* values);

/// Writes a model's `outputs[row][output]` in those terms, and their exact derivatives by the raw
/// inputs, `jacobian[row][output][input]`, in double precision. Those by a text input, or
/// by a missing value that is filled, are 0.
void differentiate_model(const Model& model, const double* raw, size_t rows, double* outputs,
                         double* jacobian);

}  // namespace mlptrain
