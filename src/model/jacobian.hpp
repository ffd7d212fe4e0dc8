#pragma once

#include "model/encoder.hpp"

namespace mlptrain {

/// Writes a model's `outputs[row][output]`, in the user's units or as probabilities, and their
/// exact derivatives `jacobian[row][output][input]`, in double precision. Those by a text input, or
/// by a missing value that is filled, are 0.
void differentiate_model(const Model& model, const double* raw, size_t rows, double* outputs,
                         double* jacobian);

}  // namespace mlptrain
