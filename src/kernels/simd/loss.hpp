#pragma once

#include "kernels/simd/panel.hpp"

namespace mlptrain::simd {

/// The network's outputs and the targets, for one panel of a batch.
struct LossOperands {
  Panel outputs;
  Panel targets;  ///< Followed by the rows' weights, if there are any.
  size_t units;
  size_t rows;
  size_t global_rows;
};

/// Replaces the outputs by the derivative of the global batch's mean loss, with zeros in the spare
/// lanes. Returns the sum of these rows' losses, unweighted.
double loss_gradient(const Objective& objective, const LossOperands& operands);

}  // namespace mlptrain::simd
