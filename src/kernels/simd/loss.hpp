#pragma once

#include "kernels/simd/panel.hpp"

namespace mlptrain::simd {

/// The network's outputs for some rows of a batch, and what they should have been.
struct Outcome {
  Panel outputs;
  Panel targets;  ///< And then any weights of the rows.
  size_t units;
  size_t rows;
  size_t global_rows;
};

/// Replaces the outputs by the derivative of the global batch's mean loss, with zeros in the spare
/// lanes. Returns the sum of these rows' losses, unweighted.
double differentiate(const Objective& objective, const Outcome& outcome);

}  // namespace mlptrain::simd
