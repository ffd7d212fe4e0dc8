#pragma once

#include <span>
#include <vector>

#include "base/range.hpp"

namespace mlptrain {

/// The sums of the products of some predictors' errors: `[predictor][predictor]`. The squared error
/// of any weighted mean of the predictors follows from them.
using ErrorProducts = std::vector<double>;

/// Greedy ensemble selection with replacement (Caruana et al., 2004). A setting is a range of
/// predictors that differ only in their seed, and each pick of it takes the next of them, so that
/// no seed is ever chosen. Returns each predictor's weight. Up to `most` are above 0.
std::vector<double> select_ensemble(const ErrorProducts& products, std::span<const Range> settings,
                                    size_t most);

}  // namespace mlptrain
