#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/errors.hpp"
#include "model/scaling.hpp"
#include "nn/objective.hpp"
#include "nn/spec.hpp"

namespace mlptrain {

struct Metric {
  std::string name;
  double value;

  void serialize(auto& archive) { archive(name, value); }
};

/// What training's weights of rows, classes and outputs make of a score. Each is a weighted mean.
struct WeightedScore {
  double error = NAN;  ///< The RMSE, or the share that is misclassified.
  double loss = NAN;
  double weight = 0;  ///< The sum of the weights.
};

/// How one output of a regression does.
struct OutputScore {
  double mean = 0;  ///< These two are the target's own.
  double variance = 0;
  double mse = 0;
  double weight = 0;
  double weighted_mse = 0;
};

/// How well a model does on some rows: `loss`, then `rmse`, `mae` and `r2`, or `accuracy`.
struct Score {
  size_t rows = 0;
  std::vector<Metric> metrics;  ///< Plain means, as they are reported.
  WeightedScore weighted;       ///< For choosing between models. NaN where nothing has a weight.
  std::vector<OutputScore> outputs;      ///< In the user's units.
  std::vector<OutputScore> transformed;  ///< The same after the transforms, if a target has one.
  /// Only a finished model's score has these, which take more than sums.
  std::vector<OutputErrors> errors;
  std::vector<OutputErrors> derivative_errors;

  /// The outputs in the terms that training fitted.
  [[nodiscard]] const std::vector<OutputScore>& fitted() const {
    return transformed.empty() ? outputs : transformed;
  }
  [[nodiscard]] std::optional<double> find(const std::string& name) const;
  /// The plain RMSE, or the share that is misclassified. Lower is better, and NaN is no score.
  [[nodiscard]] double error() const {
    return find("rmse").value_or(1 - find("accuracy").value_or(NAN));
  }
  /// The mean over the fitted outputs of each one's RMSE over its own deviation, so that no unit
  /// has a say. Constant outputs are left out, and it is NaN if no other is left.
  [[nodiscard]] double relative_error(bool is_weighted) const;
  void serialize(auto& archive) { archive(rows, metrics, weighted, outputs, transformed); }
};

/// The mean of the outputs' R². Constant targets are left out. If all are constant, it is 1 where
/// they are met and else 0, as scikit-learn has it.
double mean_r_squared(std::span<const OutputScore> outputs);

/// The score that the rows of all these would have together. There must be at least one.
Score pooled_score(std::span<const Score> scores);
/// Each metric's sample standard deviation over two scores or more.
Score spread_of(std::span<const Score> scores);

/// Those of a score, in its order.
std::vector<std::string> metric_names(Loss loss);

/// `values` are in that order.
Score make_score(Loss loss, size_t rows, const std::vector<double>& values);

/// Running sums for a score. Those of several workers combine by addition.
class MetricSums {
 public:
  /// Rows must have a weight after their targets if the objective says so.
  MetricSums(const NetworkSpec& spec, const Objective& objective, TargetUnits targets = {});

  /// `outputs[row][output]` is what the network made of these rows.
  void add(Rows rows, const float* outputs);
  void add(const MetricSums& other);
  [[nodiscard]] std::span<double> sums() { return sums_; }

  /// The loss as training weighs it, over the sum of the weights.
  [[nodiscard]] double weighted_loss() const;
  [[nodiscard]] Score score() const;

 private:
  [[nodiscard]] bool has_weights() const;
  void add_errors(const float* outputs, const float* targets, double row_weight);
  [[nodiscard]] OutputScore output_score(size_t output, size_t set, double unit,
                                         double offset) const;
  void add_choice(const float* logits, size_t label, double row_weight);

  size_t inputs_;
  size_t outputs_;
  Objective objective_;
  TargetUnits targets_;
  std::vector<double> sums_;
};

/// Turns logits into probabilities, and returns the logarithm of their normaliser.
double softmax(std::span<const float> logits, double* probabilities);

}  // namespace mlptrain
