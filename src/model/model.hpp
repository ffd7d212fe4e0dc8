#pragma once

#include <cstdint>
#include <vector>

#include "data/read_options.hpp"
#include "data/schema.hpp"
#include "model/ramps.hpp"
#include "model/scaling.hpp"
#include "nn/network.hpp"
#include "nn/objective.hpp"

namespace mlptrain {

/// Principal components: `matrix * (scaled inputs - centre)`. Empty where there are none.
struct Projection {
  std::vector<double> centre;  ///< `[column]`
  std::vector<double> matrix;  ///< `[component][column]`, with any whitening in it.

  [[nodiscard]] bool empty() const { return matrix.empty(); }
  [[nodiscard]] size_t components() const { return empty() ? 0 : matrix.size() / centre.size(); }
  void serialize(auto& archive) { archive(centre, matrix); }
};

/// A network with its pre- and post-processing: logarithms are taken, text columns one-hot
/// encoded, missing values filled, the columns scaled and projected, and the outputs brought back
/// to the user's units.
struct Model {
  Network network;
  Loss loss = Loss::mse;
  Schema schema;
  Scaling input_scaling;
  Scaling target_scaling;  ///< For a classifier, the identity on one column.
  /// The parameters of an ensemble's members from 1 on. All share `network.spec`.
  std::vector<std::vector<float>> other_members;
  Missing missing = Missing::error;
  InputStatistics input_statistics;  ///< It may be empty unless `missing` is `mean`.
  Projection projection;
  double huber_delta = 1;
  std::vector<Ramp> ramps;  ///< They follow the scaled columns. A model with a projection has none.
  size_t fold = 0;          ///< Among those of the study that trained it. Files do not keep it.

  [[nodiscard]] size_t member_count() const { return 1 + other_members.size(); }
  [[nodiscard]] const std::vector<float>& parameters_of(size_t member) const {
    return member == 0 ? network.parameters : other_members[member - 1];
  }
  [[nodiscard]] Objective objective() const { return {loss, huber_delta}; }
  [[nodiscard]] TargetUnits target_units() const {
    return {target_scaling, transforms_of(schema.targets)};
  }
  /// Whether it does something to its inputs that format 1 has no place for.
  [[nodiscard]] bool bends_inputs() const { return input_scaling.clip > 0 || !ramps.empty(); }
  [[nodiscard]] bool is_classifier() const { return loss == Loss::cross_entropy; }
  void serialize(auto& archive) {
    archive(network, loss, schema, input_scaling, target_scaling, other_members, missing,
            input_statistics, projection, huber_delta, ramps);
  }
};

/// `initialise_uniform`, but also for `Init::orthogonal`, which needs a QR factorisation. Those
/// weights have orthonormal rows or columns, times sqrt(2) in hidden layers.
Network initialise(const NetworkSpec& spec, Init init, std::uint64_t seed,
                   bool random_biases = false);

}  // namespace mlptrain
