#pragma once

#include "store/summary.hpp"

namespace mlptrain {

/// Which validation score comes first in a ranking. The other two fall back on the plain one where
/// nothing has a weight.
enum class Criterion {
  plain,           ///< The RMSE or the accuracy, which no choice of scaling can flatter.
  weighted_error,  ///< The same, with training's weights.
  weighted_loss,
};

/// One that has finished comes first. Then the criterion decides, then the loss, then the index.
bool ranks_above(const TrialSummary& one, const TrialSummary& other, Criterion criterion);
std::vector<TrialSummary> ranked(std::vector<TrialSummary> trials, Criterion criterion);

/// A sweep's ranking as rows of cells, under a header.
std::vector<std::vector<std::string>> ranking_table(const Summary& sweep);

}  // namespace mlptrain
