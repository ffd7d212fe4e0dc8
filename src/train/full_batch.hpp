#pragma once

#include "base/thread_pool.hpp"
#include "nn/double_pass.hpp"
#include "train/replica.hpp"

namespace mlptrain {

/// Runs a `FullBatchOptimizer` on one rank, and computes in float64 what it asks for.
class FullBatchStepper final : FullBatchLoss {
 public:
  /// The arguments must outlive this object.
  FullBatchStepper(const Deployment& deployment, Replica& replica, ThreadPool& threads);

  /// Collective: takes the root's float64 arrays, or else starts from its float32 parameters.
  void restore(const TrainingState& state);
  [[nodiscard]] const NamedArrays<double>& state() const { return arrays_; }

  /// Collective: one step on each thread's part of the batch, which then goes to the replica.
  /// Returns the sum of the unweighted losses of this rank's rows before it.
  double take(const Step& step, std::span<const Batch> batches);

 private:
  struct Worker {
    DoublePass<double> pass;
    std::vector<double> seed;
    std::vector<double> sums;  // a gradient, the weighted loss and the unweighted one
    std::vector<double> residuals;
    std::vector<double> jacobian;
  };

  double evaluate(std::span<const double> parameters, std::span<double> gradient) override;
  void visit_jacobian(std::span<const double> parameters,
                      const std::function<void(size_t, JacobianBlock)>& visit) override;
  void sum_over_ranks(std::span<double> values) override { deployment_.topology.world.sum(values); }
  [[nodiscard]] size_t threads() const override { return threads_.count(); }
  [[nodiscard]] double weight_of(const float* row, const Batch& batch) const;

  const Deployment& deployment_;
  const NetworkSpec& spec_ = deployment_.recipe.spec;
  const Objective& objective_ = deployment_.recipe.objective;
  Replica& replica_;
  ThreadPool& threads_;
  std::unique_ptr<FullBatchOptimizer> optimizer_;
  NamedArrays<double> arrays_;
  std::vector<StateArray> declared_;  // The last is the parameters.
  std::vector<std::span<double>> views_;
  std::vector<float> rounded_;
  std::vector<Worker> workers_;
  std::span<const Batch> batches_;
};

}  // namespace mlptrain
