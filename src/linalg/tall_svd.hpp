#pragma once

#include "linalg/blas.hpp"
#include "linalg/operand.hpp"

namespace mlptrain::linalg {

struct TallSvd {
  Matrix<double> left;  ///< This rank's rows.
  Spectrum right;
  SvdReport report;
};

/// Collective: the top `count` triplets of a finite matrix, with any signs, by the cheapest method
/// that is accurate for it.
TallSvd tall_svd(const Operand& a, size_t count);

}  // namespace mlptrain::linalg
