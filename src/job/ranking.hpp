#pragma once

#include "run/summary.hpp"

namespace mlptrain {

/// Whether a member ranks above another. One that has finished comes first. Then the validation
/// RMSE or accuracy decides, which no choice of scaling can flatter, and then the loss.
bool ranks_above(const Summary& one, const Summary& other);

/// A sweep's ranking as rows of cells, under a header.
std::vector<std::vector<std::string>> ranking_table(const Summary& sweep);

}  // namespace mlptrain
