#pragma once

#include "train/deployment.hpp"

/// What a recipe with a full-batch optimizer asks of its problem and of the machine.
namespace mlptrain {

/// Throws if the optimizer cannot train this recipe.
void check_full_batch(const Recipe& recipe);

/// In doubles, beyond the data and the optimizer's own state.
struct FullBatchMemory {
  double matrices = 0;    ///< Once on a node.
  double per_worker = 0;  ///< For each of its workers.

  [[nodiscard]] double bytes(double workers) const { return 8 * (matrices + workers * per_worker); }
};
FullBatchMemory full_batch_memory(const Recipe& recipe);

/// A typical step, in float64 operations at the speed of the products.
struct FullBatchWork {
  double on_rows = 0;        ///< All workers share these,
  double on_first_node = 0;  ///< and one node's workers these, as far as they go round.
  double serial = 0;
  size_t strips = 1;        ///< How many workers the second kind can occupy.
  double summed_bytes = 0;  ///< Of the matrix that the nodes add up.
  double barriers = 0;
  double short_messages = 0;  ///< Collectives of at most a value for each parameter.

  [[nodiscard]] double total() const { return on_rows + on_first_node + serial; }
};
/// Dividing the damping by 3 after a success and multiplying it by 4 after a failure balance at 1.8
/// tries.
FullBatchWork full_batch_work(const Recipe& recipe, double tries = 1.8);

}  // namespace mlptrain
