#pragma once

#include "optim/registry.hpp"
#include "study/trial_fits.hpp"

/// The settings that `init` chooses between and `tune` starts from, sized by a count of float32
/// operations. One core with AVX2 does about 6e10 in a second.
namespace mlptrain {

struct TableShape {
  size_t rows;
  size_t inputs;
  size_t outputs;
  std::vector<Partial> partials;

  /// A larger table earns a longer run, and so do derivatives.
  [[nodiscard]] double smooth_run_work() const {
    return (partials.empty() ? 4e11 : 1.2e12) * growth();
  }
  [[nodiscard]] double noisy_run_work() const { return 6e11 * growth(); }
  [[nodiscard]] double growth() const;
  [[nodiscard]] double step_work(const OptimizerType& type, const std::vector<size_t>& hidden,
                                 size_t batch) const;
};

size_t count_within(double work, double each, size_t least, size_t most);
Setting ensemble_of(size_t members);

struct SmoothKind {
  size_t least_steps = 110;
  size_t layers = 3;
  size_t widest = 32;
};

/// Levenberg-Marquardt on the widest network that still gets enough steps, and has no more
/// parameters than the rows can use.
Proposal smooth_recipe(const TableShape& shape, double work, const SmoothKind& kind = {});

/// A way to fit noisy data with batches.
struct NoisyKind {
  const char* title;
  const OptimizerType* optimizer;
  Activation activation;
  size_t bins;
  double weight_decay;
  size_t least_steps;
};

/// The first is the safest, and wins a tie.
inline constexpr std::array noisy_kinds{
    NoisyKind{"AdamW on binned inputs", &adamw_optimizer, Activation::relu, 32, 0.1, 3000},
    NoisyKind{"AdamW", &adamw_optimizer, Activation::relu, 0, 0.1, 3000},
    NoisyKind{"SOAP", &soap_optimizer, Activation::silu, 0, 0.03, 1500}};

/// How many inputs a number of bins adds.
using CountRamps = std::function<size_t(size_t)>;

/// One network of a noisy kind.
struct NoisyPlan {
  NoisyKind kind;  ///< With fewer bins, if the table is too large for its own.
  std::vector<size_t> hidden;
  size_t batch;
  double step_work;
  size_t steps;

  NoisyPlan(const NoisyKind& of, TableShape shape, double work, const CountRamps& ramps);
  [[nodiscard]] Proposal recipe() const;
};

}  // namespace mlptrain
