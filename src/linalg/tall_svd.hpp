#pragma once

#include "linalg/blas.hpp"
#include "linalg/linear_operator.hpp"

namespace mlptrain::linalg {

struct TallSvd {
  Spectrum right;
  SvdReport report;
};

/// Collective: the top triplets of a finite matrix, with any signs, by the cheapest method that is
/// accurate for it. `left` has a column for each, and gets this rank's rows.
TallSvd tall_svd(const LinearOperator& a, View<double> left);

}  // namespace mlptrain::linalg
