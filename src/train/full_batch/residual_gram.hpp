#pragma once

#include "train/full_batch/gram.hpp"

namespace mlptrain {

/// J J', for the Jacobian J of fewer residuals than there are parameters.
///
/// For each layer, a row of J is the outer product of deltas and inputs. So the entry for two
/// residuals is the sum over layers of (deltas . deltas) * (inputs . inputs). Only those factors
/// are kept, and an entry costs a multiply-add for each of them.
class ResidualGram final : public Gram {
 public:
  /// Collective over the node. The references must outlive this.
  ResidualGram(const NetworkSpec& spec, size_t residuals, Team& team);
  /// For each residual.
  static size_t factors(const NetworkSpec& spec);

  void compute(BatchRows& batch, const double* parameters) override;
  void fill(Range columns, double* strip) const override;

 private:
  void store(WorkerRows& rows, size_t output) const;

  const NetworkSpec& spec_;
  Team& team_;
  size_t stride_;
  SharedDoubles factors_;  // [each layer's inputs, and then its deltas][residual]
};

}  // namespace mlptrain
