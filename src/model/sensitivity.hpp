#pragma once

#include "model/blend.hpp"

/// How a model's outputs move with its inputs, on some rows that start with raw inputs. The outputs
/// are transformed targets, or probabilities.
namespace mlptrain {

/// `[output][input]`: half the mean square of the change when an input is taken from another row,
/// over the output's variance. For independent inputs that is Sobol's total index, by Jansen's
/// estimator.
std::vector<std::vector<double>> measure_importance(BlendPredictor& predictor, const Model& model,
                                                    Block rows);

/// `[value][output]`: the mean over the rows when each has this input set to the value. That is
/// Friedman's partial dependence.
std::vector<double> measure_dependence(BlendPredictor& predictor, const Model& model, Block rows,
                                       size_t input, std::span<const double> values);

}  // namespace mlptrain
