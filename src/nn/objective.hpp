#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/range.hpp"

namespace mlptrain {

enum class Loss {
  mse,            ///< The mean over rows and outputs of the squared error.
  cross_entropy,  ///< The mean over rows, of a softmax. A row's one target is its class index.
  mae,            ///< As `mse`, of the absolute error.
  huber,          ///< As `mse`, of half the square up to `huber_delta`, and a straight line beyond.
};

/// As configs and files spell them.
inline constexpr std::array loss_names{"mse", "cross_entropy", "mae", "huber"};

constexpr const char* loss_name(Loss loss) {
  return loss_names.at(static_cast<size_t>(loss));
}

constexpr size_t target_count(Loss loss, size_t outputs) {
  return loss == Loss::cross_entropy ? 1 : outputs;
}

/// The partial derivative of one output by one input.
struct Partial {
  size_t output = 0;
  size_t input = 0;

  bool operator==(const Partial&) const = default;
};

/// What training differentiates. Weights shape the gradient, and never a loss that is reported.
struct Objective {
  Objective(Loss kind = Loss::mse, double delta = 1) : loss(kind), huber_delta(delta) {}

  Loss loss;
  double huber_delta;
  bool has_row_weights = false;       ///< A row's weight then follows its targets.
  std::vector<float> output_weights;  ///< For each output or class. Empty means ones.
  /// Those whose values end each row, with NaN where one is not known. The error of each counts as
  /// one more of its output, times `partial_weight`.
  std::vector<Partial> partials;
  double partial_weight = 1;

  /// How many values follow a row's inputs.
  [[nodiscard]] size_t columns(size_t outputs) const {
    return partials_at(outputs) + partials.size();
  }
  [[nodiscard]] size_t partials_at(size_t outputs) const {
    return target_count(loss, outputs) + (has_row_weights ? 1 : 0);
  }
  /// The outputs, or else the inputs, that some partial has, in ascending order.
  [[nodiscard]] std::vector<size_t> distinct(size_t Partial::*end) const;
  [[nodiscard]] float output_weight(size_t output) const {
    return output_weights.empty() ? 1 : output_weights[output];
  }
};

struct ElementLoss {
  double loss;
  double slope;
};

/// The loss of one output's error and its derivative, for any loss but cross-entropy.
ElementLoss element_loss(const Objective& objective, double error);

struct RowLoss {
  double plain = 0;
  double weighted = 0;  ///< With the outputs' or the class's weights, but not the row's own.
};

/// Also writes the weighted loss's derivative by each output.
RowLoss row_loss(const Objective& objective, std::span<const double> outputs, const float* targets,
                 double* derivatives);

/// Samples, each as the address of its inputs, which its targets follow. They lie in a `Buffer`,
/// so a vector load may run past the end of one.
using Rows = std::span<const float* const>;

/// One worker's part of a global batch.
struct Batch {
  Rows rows;
  size_t global_rows = 0;
  /// With dropout, the seed of each row's mask. A vector load may run past the last.
  const std::uint32_t* keys = nullptr;
};

}  // namespace mlptrain
