#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/prefetch.hpp"
#include "nn/objective.hpp"
#include "nn/spec.hpp"

namespace mlptrain {

/// Of the operands of training's products. Sums, parameters and predictions are always float32.
enum class Precision { float32, bf16 };

/// What a back end plans for.
struct Workload {
  NetworkSpec spec;
  Objective objective;
  size_t rows = 1;  ///< The most that one worker takes in a step.
  Precision precision = Precision::float32;

  /// Whether the backward pass needs the activation's derivatives stored. That of a ReLU without
  /// dropout follows from its output, where that is kept in float32.
  [[nodiscard]] bool keeps_slopes() const {
    return spec.activation() != Activation::relu || spec.dropout() > 0 ||
           precision == Precision::bf16 || !objective.partials.empty();
  }
};

/// Receives a gradient range by range, in ascending order, so that each can be used while it is
/// still in cache.
class GradientSink {
 public:
  virtual ~GradientSink() = default;
  /// Where to write this range of the packed parameters' gradient.
  virtual float* open(Range range) = 0;
  /// Queues for prefetching the memory that writing and closing this range will touch.
  virtual void expect(Range, PrefetchQueue&) const {}
  /// The range is written, and this step will not read its parameters again.
  virtual void close(Range range) = 0;
};

/// Workers that share their activations and deltas. Each computes one slice of the gradient from
/// the rows of all, so no partial gradients need reducing. The default is a worker alone.
struct Pool {
  WorkerId worker;
  float* memory = nullptr;  ///< `pool_floats()` for each worker. Null for a worker alone.
};

/// One worker's forward and backward passes, with their scratch memory. No method allocates.
class Pass {
 public:
  virtual ~Pass() = default;

  /// Runs the forward pass, the loss and the backward pass. Returns the sum of the rows' losses.
  virtual double propagate(const Batch& batch) = 0;

  /// Gives the sink this worker's slice of the pool's contribution to the gradient of the mean
  /// loss. Every worker of the pool must have finished `propagate`.
  virtual void gradient(GradientSink& sink) = 0;

  /// Writes `outputs[row][output]` for any number of rows, which need no targets.
  virtual void predict(Rows rows, float* outputs) = 0;
};

/// A plan for one workload. It keeps parameters in a packed order of its own, with zero padding.
class Backend {
 public:
  virtual ~Backend() = default;

  /// As the config spells it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// The kernels that it chose on this CPU. Equal descriptions mean equal packed orders.
  [[nodiscard]] virtual std::string kernels() const = 0;

  /// Whether a library fell back on its slow reference code.
  [[nodiscard]] virtual bool is_unoptimised() const { return false; }

  /// The size of the packed parameters: a whole number of cache lines.
  [[nodiscard]] virtual size_t packed_floats() const = 0;
  /// Converts from the plain order of `Layer`. `packed` must have zeros in its padding already.
  virtual void pack(std::span<const float> plain, float* packed) const = 0;
  virtual void unpack(const float* packed, std::span<float> plain) const = 0;

  /// Where a layer's weights and biases lie, in whole cache lines.
  [[nodiscard]] virtual Range layer_range(size_t layer) const = 0;

  /// The longest range that a sink is given.
  [[nodiscard]] virtual size_t longest_range() const = 0;
  /// Shared memory for each worker of a pool, or 0 if this back end cannot pool.
  [[nodiscard]] virtual size_t pool_floats() const { return 0; }

  /// The pass reads the packed `parameters` where they are, and must not outlive this back end.
  [[nodiscard]] virtual std::unique_ptr<Pass> make_pass(const float* parameters,
                                                        Pool pool) const = 0;
  /// A pass that can only `predict`, and so needs no memory for a batch.
  [[nodiscard]] virtual std::unique_ptr<Pass> make_predictor(const float* parameters) const {
    return make_pass(parameters, {});
  }
};

enum class BackendKind { automatic, onednn, fused, reference };

/// The workload's precision, or float32 if bfloat16 would be slower with this back end and CPU.
Precision choose_precision(BackendKind kind, const Workload& workload);

/// `kind` itself, or for `automatic` the faster back end for this workload on this CPU.
BackendKind choose_backend(BackendKind kind, const Workload& workload);

std::unique_ptr<Backend> make_backend(BackendKind kind, const Workload& workload);

/// Such as "oneDNN 2.6.3, Highway 1.0.3 (AVX2)".
std::string kernel_libraries();

/// Register-tiled products on Highway. It runs a panel of 64 rows through every layer while the
/// panel is in cache, and gives the sink the gradient in chunks of a few tiles.
std::unique_ptr<Backend> make_fused_backend(const Workload& workload);

/// `DoublePass`, row by row: the answer that the fast back ends are tested against.
std::unique_ptr<Backend> make_reference_backend(const Workload& workload);

/// Every product is a oneDNN inner-product primitive, run by one thread on its own rows.
std::unique_ptr<Backend> make_onednn_backend(const Workload& workload);

std::string onednn_version();

/// How many rows go through a network at once when it predicts: a panel, or less if that is huge.
size_t prediction_rows(const NetworkSpec& spec);

}  // namespace mlptrain
