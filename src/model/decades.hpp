#pragma once

#include "model/scaling.hpp"

namespace mlptrain {

/// Whether a sample of a column is positive, and spread over so many decades that its logarithm
/// suits a network, or an axis, better. Missing values do not count.
bool spans_decades(std::vector<double> values, Side side);

/// For a column that reaches zero, and whose sizes span decades: a width for the signed form. Else
/// 0.
double suggest_signed_width(std::vector<double> values);

}  // namespace mlptrain
