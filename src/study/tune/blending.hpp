#pragma once

#include "store/store.hpp"
#include "study/leaderboard.hpp"

namespace mlptrain {

/// Chooses `tune`'s answer from the leaders' out-of-fold predictions, and makes it the products'
/// model. The summary gets its score and its costs, and the best config trains one network.
void conclude_tuning(const Results& results, const Leaderboard& leaderboard, Summary& summary,
                     Products& products);

}  // namespace mlptrain
