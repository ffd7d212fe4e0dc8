#pragma once

#include <deque>

#include "model/intervals.hpp"
#include "model/predictor.hpp"
#include "model/row_predictor.hpp"

namespace mlptrain {

/// What `model.h5` holds: a weighted mean of models with the same columns, each of which has its
/// own shape and preprocessing, but as many principal components. Folds and `tune` give several,
/// and any other run one. The mean is taken before a target's logarithm is undone.
struct Blend {
  std::vector<Model> models;
  std::vector<double> weights;  ///< They add up to 1.
  Calibration calibration;

  Blend() = default;
  Blend(Model model) : weights{1} { models.push_back(std::move(model)); }

  /// It speaks for all on their columns, their loss and their missing values.
  [[nodiscard]] const Model& first() const { return models.front(); }
  [[nodiscard]] size_t network_count() const;
  [[nodiscard]] size_t parameter_count() const;
  /// How many rows a `BlendPredictor` should get at once. It holds each one's inputs and outputs
  /// for every model.
  [[nodiscard]] size_t rows_at_once() const;
  /// An interval in the user's units, from one of the calibration's `factors`, the target's
  /// transform, and a row's raw inputs and prediction.
  [[nodiscard]] std::pair<double, double> bounds(size_t output, double factor,
                                                 const Transform& transform, const double* inputs,
                                                 double mean, double deviation) const;
  /// Adds the other's models, whose weights are multiplied by `weight`.
  void add(Blend other, double weight);
  void serialize(auto& archive) { archive(models, weights, calibration); }
};

/// Throws an `InputError` that speaks of `path` unless the blend has intervals of this coverage.
void check_interval(const Blend& blend, double coverage, const std::string& path);

/// A `Predictor` for a blend.
class BlendPredictor {
 public:
  /// The blend must outlive this object.
  BlendPredictor(const Blend& blend, size_t threads);

  /// Its outputs are scaled as the first model's, and its spreads are between all of the networks.
  struct Result : Predictor::Result {
    /// For a regression, the same as transformed targets, `[row][output]`. A lone network's
    /// deviations are 0.
    const double* means;
    const double* deviations;
  };
  Result operator()(Block block);
  /// Writes one row of the last result in the user's units, or as probabilities.
  void to_user_units(const Result& result, size_t row, double* values) const;

  [[nodiscard]] const Encoder& encoder() const { return predictors_.front().encoder(); }

 private:
  void combine(size_t row);

  const Blend& blend_;
  ThreadPool threads_;  // They share out several models. One alone has threads of its own.
  std::deque<Predictor> predictors_;
  std::vector<Predictor::Result> results_;
  double independence_ = 1;     // 1 less the sum of the networks' squared weights
  std::vector<double> values_;  // [model][output], for one row
  std::vector<float> outputs_;
  std::vector<float> spreads_;
  std::vector<double> means_;
  std::vector<double> deviations_;
  Transforms transforms_ = transforms_of(blend_.first().schema.targets);
};

/// A `RowPredictor` for a blend, which gives the user's units.
class BlendRowPredictor {
 public:
  /// The blend must outlive this object.
  explicit BlendRowPredictor(const Blend& blend);

  void operator()(const double* raw, double* outputs);

 private:
  const Blend& blend_;
  std::deque<RowPredictor> predictors_;
  std::vector<double> values_;
  Transforms transforms_ = transforms_of(blend_.first().schema.targets);
};

/// `differentiate_model` for a blend, in the user's units.
void differentiate_blend(const Blend& blend, const double* raw, size_t rows, double* outputs,
                         double* jacobian);

}  // namespace mlptrain
