#include "model/blend.hpp"

#include <cfloat>
#include <cmath>

namespace mlptrain {
namespace {

void add_weighted(double weight, std::span<const double> values, double* sums) {
  for (const double value : values) {
    *sums++ += weight * value;
  }
}

}  // namespace

size_t Blend::network_count() const {
  size_t count = 0;
  for (const Model& model : models) {
    count += model.member_count();
  }
  return count;
}

size_t Blend::parameter_count() const {
  size_t count = 0;
  for (const Model& model : models) {
    count += model.member_count() * model.network.spec.parameter_count();
  }
  return count;
}

void Blend::add(Blend other, double weight) {
  for (size_t i = 0; i < other.models.size(); ++i) {
    models.push_back(std::move(other.models[i]));
    weights.push_back(weight * other.weights[i]);
  }
}

BlendPredictor::BlendPredictor(const Blend& blend, size_t threads)
    : blend_(blend),
      threads_(std::min(threads, blend.models.size())),
      results_(blend.models.size()),
      values_(blend.models.size() * blend.first().network.spec.outputs()) {
  for (size_t i = 0; i < blend.models.size(); ++i) {
    predictors_.emplace_back(blend.models[i], blend.models.size() == 1 ? threads : 1);
    independence_ -=
        std::pow(blend.weights[i], 2) / static_cast<double>(blend.models[i].member_count());
  }
}

Predictor::Result BlendPredictor::operator()(Block block) {
  if (predictors_.size() == 1) {
    return predictors_.front()(block);
  }
  threads_.run([&](size_t thread) {
    for (size_t i = thread; i < predictors_.size(); i += threads_.count()) {
      results_[i] = predictors_[i](block);
    }
  });
  outputs_.resize(block.rows * blend_.first().network.spec.outputs());
  spreads_.resize(outputs_.size());
  for (size_t row = 0; row < block.rows; ++row) {
    combine(row);
  }
  return {results_.front().scaled_rows, outputs_.data(), spreads_.data()};
}

// The networks' variance is that within each model, plus that between the models.
void BlendPredictor::combine(size_t row) {
  const Model& first = blend_.first();
  const size_t outputs = first.network.spec.outputs();
  for (size_t i = 0; i < results_.size(); ++i) {
    to_user_units(blend_.models[i], {results_[i].outputs + row * outputs, outputs},
                  &values_[i * outputs]);
  }
  for (size_t o = 0, at = row * outputs; o < outputs; ++o, ++at) {
    const auto unit = [&](const Model& model) {
      return model.is_classifier() ? 1 : model.target_scaling.scales[o];
    };
    double mean = 0;
    for (size_t i = 0; i < results_.size(); ++i) {
      mean += blend_.weights[i] * values_[i * outputs + o];
    }
    double variance = 0;
    for (size_t i = 0; i < results_.size(); ++i) {
      const Model& model = blend_.models[i];
      const double within =
          results_[i].spreads != nullptr ? results_[i].spreads[at] * unit(model) : 0;
      const double between = values_[i * outputs + o] - mean;
      const double shrinkage = 1 - 1 / static_cast<double>(model.member_count());
      variance += blend_.weights[i] * (shrinkage * within * within + between * between);
    }
    outputs_[at] = first.is_classifier() ? static_cast<float>(std::log(std::max(mean, DBL_MIN)))
                                         : first.target_scaling.to_network(o, mean);
    spreads_[at] = static_cast<float>(std::sqrt(variance / independence_) / unit(first));
  }
}

BlendRowPredictor::BlendRowPredictor(const Blend& blend)
    : blend_(blend),
      predictors_(blend.models.begin(), blend.models.end()),
      values_(blend.first().network.spec.outputs()) {}

void BlendRowPredictor::operator()(const double* raw, double* outputs) {
  std::fill_n(outputs, values_.size(), 0.0);
  const double* weight = blend_.weights.data();
  for (RowPredictor& predictor : predictors_) {
    predictor(raw, values_.data());
    add_weighted(*weight++, values_, outputs);
  }
}

void differentiate_blend(const Blend& blend, const double* raw, size_t rows, double* outputs,
                         double* jacobian) {
  if (blend.models.size() == 1) {
    differentiate_model(blend.first(), raw, rows, outputs, jacobian);
    return;
  }
  std::vector<double> values(rows * blend.first().network.spec.outputs());
  std::vector<double> slopes(values.size() * total_width(blend.first().schema.inputs));
  std::fill_n(outputs, values.size(), 0.0);
  std::fill_n(jacobian, slopes.size(), 0.0);
  for (size_t i = 0; i < blend.models.size(); ++i) {
    differentiate_model(blend.models[i], raw, rows, values.data(), slopes.data());
    add_weighted(blend.weights[i], values, outputs);
    add_weighted(blend.weights[i], slopes, jacobian);
  }
}

}  // namespace mlptrain
