#pragma once

#include <cstdint>
#include <vector>

#include "base/batch.hpp"
#include "base/shape.hpp"
#include "data/schema.hpp"
#include "model/scaling.hpp"

namespace mlptrain {

struct Network {
  Shape shape;
  std::vector<float> parameters;  ///< In the plain order of `Layer`.
};

/// All that it takes to go from a user's inputs to the user's outputs.
struct Model {
  Network network;
  Loss loss = Loss::mse;
  Schema schema;
  Scaling input_scaling;
  Scaling target_scaling;  ///< For a classifier, of one column, and it changes nothing.
  /// An ensemble's members from 1 on, each with the parameters of another such network.
  std::vector<std::vector<float>> other_members;

  [[nodiscard]] bool is_classifier() const { return loss == Loss::cross_entropy; }
};

enum class Init { he, glorot };

/// Uniform weights within sqrt(6 / inputs) for He, or sqrt(6 / (inputs + outputs)) for Glorot, and
/// zero biases. The draw uses no library function, so it has the same bits on every machine.
Network initialise(const Shape& shape, Init init, std::uint64_t seed);

}  // namespace mlptrain
