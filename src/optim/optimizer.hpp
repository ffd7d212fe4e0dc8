#pragma once

#include <memory>
#include <string>
#include <variant>

#include "optim/options.hpp"
#include "optim/total_gradient.hpp"

/// The three kinds of optimizer, by what each must see before it can move a parameter. An optimizer
/// keeps all that must survive a step in the arrays that its `OptimizerType` declares. Training
/// allocates, shares, checks and saves those, and knows nothing else about them.
namespace mlptrain {

/// What the schedule and the options make of one step.
struct Step {
  size_t index = 0;  ///< From 0.
  double rate = 0;
  float l2 = 0;        ///< This much of each weight, but no bias, is to be added to its gradient,
  float clipping = 1;  ///< after the gradient has been multiplied by this.
};

/// What each worker's optimizer is made from. The workers of a node share the arrays.
struct OptimizerContext {
  const OptimizerOptions& options;
  float* parameters;          ///< In the back end's packed order.
  std::vector<float*> state;  ///< The declared arrays, in their order.
  const float* is_weight;     ///< 1 for a weight and 0 for a bias. It counts only with `Step::l2`.
  const TotalGradient* gradient = nullptr;  ///< For a layerwise optimizer.
};

/// Moves each parameter by its own gradient and state alone, as Adam does. It is given the gradient
/// piece by piece, while each piece is in the first-level cache.
class ElementwiseOptimizer {
 public:
  virtual ~ElementwiseOptimizer() = default;
  virtual void begin_step(const Step& step) = 0;
  /// Updates the packed parameters from `at` on. The piece is a whole number of cache lines.
  virtual void update(size_t at, std::span<const float> gradient) = 0;
};

/// Needs a layer's whole gradient, for its norm or as a matrix. All workers of a node call `update`
/// together, once the context's gradient is complete, and share the work out among themselves.
class LayerwiseOptimizer {
 public:
  virtual ~LayerwiseOptimizer() = default;
  virtual void update(const Step& step) = 0;
};

class FullBatchOptimizer;  // in optim/full_batch.hpp

/// One array of an optimizer's state. It starts as zeros.
struct StateArray {
  static constexpr size_t like_parameters = 0;  ///< A value for each, laid out as they are.

  std::string name;  ///< In checkpoints, so it can never change.
  size_t size = like_parameters;
  bool is_saved = true;  ///< If not, it is scratch memory that the workers share within a step.

  [[nodiscard]] size_t values(const NetworkSpec& spec) const {
    return size == like_parameters ? spec.parameter_count() : size;
  }
};

struct OptimizerType {
  using MakeElementwise = std::unique_ptr<ElementwiseOptimizer> (*)(const OptimizerContext&);
  using MakeLayerwise = std::unique_ptr<LayerwiseOptimizer> (*)(const OptimizerContext&);
  using MakeFullBatch = std::unique_ptr<FullBatchOptimizer> (*)(const OptimizerOptions&,
                                                                const NetworkSpec&);

  const char* name;   ///< As `optimizer.name` spells it.
  const char* title;  ///< As messages spell it.
  std::vector<StateArray> (*state)(const NetworkSpec& spec);
  std::variant<MakeElementwise, MakeLayerwise, MakeFullBatch> make;
  /// Of a layerwise update that is more than a pass over the parameters.
  double (*update_flops)(const NetworkSpec& spec) = [](const NetworkSpec&) { return 0.0; };
  bool uses_jacobian = false;  ///< Whether a full-batch optimizer asks for a `GaussNewton`.

  [[nodiscard]] bool is_layerwise() const { return std::holds_alternative<MakeLayerwise>(make); }
  [[nodiscard]] bool is_full_batch() const { return std::holds_alternative<MakeFullBatch>(make); }
  /// The memory of the whole state, counted in float32 values.
  [[nodiscard]] size_t state_floats(const NetworkSpec& spec) const {
    size_t values = is_full_batch() ? spec.parameter_count() : 0;
    for (const StateArray& array : state(spec)) {
      values += array.values(spec);
    }
    return is_full_batch() ? 2 * values : values;
  }
};

}  // namespace mlptrain
