#pragma once

#include "linalg/shared_cholesky.hpp"
#include "train/full_batch/batch_rows.hpp"

namespace mlptrain {

/// J'J or J J', for the Jacobian J of all residuals by the parameters. A node holds one copy.
class Gram : public linalg::StripSource {
 public:
  /// Collective over all ranks.
  virtual void compute(BatchRows& batch, const double* parameters) = 0;
};

}  // namespace mlptrain
