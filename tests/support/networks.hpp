#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"
#include "optim/registry.hpp"
#include "train/trainer.hpp"

namespace mlptrain::test {

/// A network with non-zero biases, and rows for it, all drawn from one seed.
struct Problem {
  Problem(const NetworkSpec& spec, Objective aim, size_t count, std::uint64_t seed);

  Network network;
  Objective objective;
  Buffer values;
  TableView table;
  std::vector<const float*> rows;

  size_t tile_rows = 0;
  double ema_decay = 0;
  const OptimizerType* optimizer = &adam_optimizer;

  /// With PyTorch's defaults, on shuffled batches.
  [[nodiscard]] Recipe recipe(size_t batch_size) const;
  /// `host` stands in for the ranks on this host, so that a test can have several on one machine.
  [[nodiscard]] Deployment deployed(const EngineOptions& engine, size_t batch_size,
                                    const Communicator& world = {},
                                    const Communicator& host = {}) const;
  /// The parameters after some steps.
  [[nodiscard]] std::vector<float> trained(const Deployment& deployment, size_t steps = 50) const;
};

/// The values of all rows of a file, with its columns chosen by default or by name.
struct Loaded {
  Schema schema;
  std::vector<double> values;
};
Loaded load(const std::string& file, const std::vector<std::string>& inputs = {},
            const std::vector<std::string>& targets = {}, const std::string& targets_file = "");

/// Infinite if the sizes differ or a value is NaN.
double largest_difference(std::span<const float> a, std::span<const float> b);
/// The norm of the difference over the norm of `expected`.
double relative_error(std::span<const float> found, std::span<const float> expected);

}  // namespace mlptrain::test
