#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/scaling.hpp"
#include "nn/batch.hpp"
#include "nn/spec.hpp"

namespace mlptrain {

struct Metric {
  std::string name;
  double value;

  void serialize(auto& archive) { archive(name, value); }
};

/// How well a model does on some rows: `loss`, then `rmse`, `mae` and `r2`, or `accuracy`.
struct Score {
  size_t rows = 0;
  std::vector<Metric> metrics;

  [[nodiscard]] std::optional<double> find(const std::string& name) const;
  void serialize(auto& archive) { archive(rows, metrics); }
};

/// Those of a score, in its order.
std::vector<std::string> metric_names(Loss loss);

/// `values` are in that order.
Score make_score(Loss loss, size_t rows, const std::vector<double>& values);

/// Running sums for a score. Those of several workers combine by addition.
class MetricSums {
 public:
  MetricSums(const NetworkSpec& spec, const Objective& objective);

  /// `outputs[row][output]` is what the network made of these rows.
  void add(Rows rows, const float* outputs);
  void add(const MetricSums& other);
  [[nodiscard]] std::span<double> sums() { return sums_; }

  [[nodiscard]] double loss() const;
  [[nodiscard]] Score score(const Scaling& targets) const;

 private:
  void add_errors(const float* outputs, const float* targets);
  void add_choice(const float* logits, size_t label);

  size_t inputs_;
  size_t outputs_;
  Objective objective_;
  std::vector<double> sums_;
};

/// Turns logits into probabilities, and returns the logarithm of their normaliser.
double softmax(std::span<const float> logits, double* probabilities);

}  // namespace mlptrain
