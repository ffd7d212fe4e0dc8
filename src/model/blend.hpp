#pragma once

#include <deque>

#include "model/predictor.hpp"
#include "model/row_predictor.hpp"

namespace mlptrain {

/// What `model.h5` holds: a weighted mean of models with the same columns, each of which has its
/// own shape and preprocessing, but as many principal components. Folds and `tune` give several,
/// and any other run one.
struct Blend {
  std::vector<Model> models;
  std::vector<double> weights;  ///< They add up to 1.

  Blend() = default;
  Blend(Model model) : weights{1} { models.push_back(std::move(model)); }

  /// It speaks for all on their columns, their loss and their missing values.
  [[nodiscard]] const Model& first() const { return models.front(); }
  [[nodiscard]] size_t network_count() const;
  [[nodiscard]] size_t parameter_count() const;
  /// Adds the other's models, whose weights are multiplied by `weight`.
  void add(Blend other, double weight);
  void serialize(auto& archive) { archive(models, weights); }
};

/// A `Predictor` for a blend. Its results are scaled as the first model's, and its spreads are
/// those between all of the networks.
class BlendPredictor {
 public:
  /// The blend must outlive this object.
  BlendPredictor(const Blend& blend, size_t threads);

  Predictor::Result operator()(Block block);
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
};

/// A `RowPredictor` for a blend.
class BlendRowPredictor {
 public:
  /// The blend must outlive this object.
  explicit BlendRowPredictor(const Blend& blend);

  void operator()(const double* raw, double* outputs);

 private:
  const Blend& blend_;
  std::deque<RowPredictor> predictors_;
  std::vector<double> values_;
};

/// `differentiate_model` for a blend.
void differentiate_blend(const Blend& blend, const double* raw, size_t rows, double* outputs,
                         double* jacobian);

}  // namespace mlptrain
