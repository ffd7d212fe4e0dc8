#pragma once

#include <cstdint>
#include <vector>

#include "data/missing.hpp"
#include "data/schema.hpp"
#include "model/scaling.hpp"
#include "nn/batch.hpp"
#include "nn/spec.hpp"

namespace mlptrain {

struct Network {
  NetworkSpec spec;
  std::vector<float> parameters;  ///< In the plain order of `Layer`.

  void serialize(auto& archive) { archive(spec, parameters); }
};

/// Principal components: `matrix * (scaled inputs - centre)`. Empty where there are none.
struct Projection {
  std::vector<double> centre;  ///< `[column]`
  std::vector<double> matrix;  ///< `[component][column]`, with any whitening in it.

  [[nodiscard]] bool empty() const { return matrix.empty(); }
  [[nodiscard]] size_t components() const { return empty() ? 0 : matrix.size() / centre.size(); }
  void serialize(auto& archive) { archive(centre, matrix); }
};

/// All that it takes to go from a user's inputs to the user's outputs: text columns are encoded,
/// gaps filled, the columns scaled and projected, and the network's outputs scaled back.
struct Model {
  Network network;
  Loss loss = Loss::mse;
  Schema schema;
  Scaling input_scaling;
  Scaling target_scaling;  ///< For a classifier, of one column, and it changes nothing.
  /// An ensemble's members from 1 on, each with the parameters of another such network.
  std::vector<std::vector<float>> other_members;
  Missing missing = Missing::error;
  InputStatistics input_statistics;  ///< It may be empty unless `missing` is `mean`.
  Projection projection;
  double huber_delta = 1;

  [[nodiscard]] size_t member_count() const { return 1 + other_members.size(); }
  [[nodiscard]] const std::vector<float>& parameters_of(size_t member) const {
    return member == 0 ? network.parameters : other_members[member - 1];
  }
  [[nodiscard]] Objective objective() const { return {loss, huber_delta}; }
  [[nodiscard]] bool is_classifier() const { return loss == Loss::cross_entropy; }
  void serialize(auto& archive) {
    archive(network, loss, schema, input_scaling, target_scaling, other_members, missing,
            input_statistics, projection, huber_delta);
  }
};

enum class Init { he, glorot, fan_in, orthogonal };

/// Uniform weights within sqrt(6 / inputs) for He, sqrt(6 / (inputs + outputs)) for Glorot, or
/// sqrt(1 / inputs). Those draws use no library function, so they have the same bits on every
/// machine. Orthogonal weights have orthonormal rows or columns, times sqrt(2) in hidden layers.
/// Biases are 0, or drawn within the same bounds.
Network initialise(const NetworkSpec& spec, Init init, std::uint64_t seed,
                   bool random_biases = false);

}  // namespace mlptrain
