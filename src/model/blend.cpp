#include "model/blend.hpp"

#include <fmt/format.h>
#include <cfloat>
#include <cmath>
#include "base/text.hpp"
#include "mlptrain/error.hpp"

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

size_t Blend::rows_at_once() const {
  size_t width = total_width(first().schema.inputs);
  for (const Model& model : models) {
    width += model.network.spec.inputs() + model.network.spec.outputs();
  }
  return block_rows(width);
}

void Blend::add(Blend other, double weight) {
  for (size_t i = 0; i < other.models.size(); ++i) {
    models.push_back(std::move(other.models[i]));
    weights.push_back(weight * other.weights[i]);
  }
}

void check_interval(const Blend& blend, double coverage, const std::string& path) {
  const Calibration& calibration = blend.calibration;
  if (blend.first().is_classifier()) {
    throw InputError(path, "a classifier has no intervals", "Use --probabilities.");
  }
  if (calibration.rows == 0) {
    throw InputError(
        path,
        "it has no held-out errors to calibrate an interval on. A checkpoint lacks "
        "them, as does an imported model, one of version 1.0.0 or one trained without validation "
        "rows",
        "Train with validation.fraction or validation.folds, and use that run's model.h5.");
  }
  if (coverage > calibration.most_coverage()) {
    throw InputError(
        path,
        fmt::format("its intervals rest on {}, and {} takes at least {}",
                    count_of(calibration.rows, "held-out row"), coverage,
                    with_commas(static_cast<size_t>(std::ceil(coverage / (1 - coverage) - 1e-6)))),
        "Ask for less, or train with validation.folds, which holds out every row once.");
  }
}

std::pair<double, double> Blend::bounds(size_t output, double factor, const Transform& transform,
                                        const double* inputs, double mean, double deviation) const {
  const double reach = factor * calibration.outputs[output].typical_size(inputs, mean, deviation);
  return {transform.inverse(mean - reach), transform.inverse(mean + reach)};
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

BlendPredictor::Result BlendPredictor::operator()(Block block) {
  const Model& first = blend_.first();
  const size_t outputs = first.network.spec.outputs();
  means_.resize(first.is_classifier() ? 0 : block.rows * outputs);
  deviations_.resize(means_.size());
  if (predictors_.size() == 1) {
    const Predictor::Result result = predictors_.front()(block);
    for (size_t at = 0; at < means_.size(); at += outputs) {
      unscale(first, {result.outputs + at, outputs}, &means_[at]);
      for (size_t o = 0; result.spreads != nullptr && o < outputs; ++o) {
        deviations_[at + o] = result.spreads[at + o] * first.target_scaling.scales[o];
      }
    }
    return {result, means_.data(), deviations_.data()};
  }
  threads_.run([&](size_t thread) {
    for (size_t i = thread; i < predictors_.size(); i += threads_.count()) {
      results_[i] = predictors_[i](block);
    }
  });
  outputs_.resize(block.rows * outputs);
  spreads_.resize(outputs_.size());
  for (size_t row = 0; row < block.rows; ++row) {
    combine(row);
  }
  return {{results_.front().scaled_rows, outputs_.data(), spreads_.data()},
          means_.data(),
          deviations_.data()};
}

void BlendPredictor::to_user_units(const Result& result, size_t row, double* values) const {
  const size_t outputs = blend_.first().network.spec.outputs();
  if (blend_.first().is_classifier()) {
    unscale(blend_.first(), {result.outputs + row * outputs, outputs}, values);
  } else {
    std::copy_n(result.means + row * outputs, outputs, values);
    transforms_.invert(values);
  }
}

// The networks' variance is that within each model, plus that between the models.
void BlendPredictor::combine(size_t row) {
  const Model& first = blend_.first();
  const size_t outputs = first.network.spec.outputs();
  for (size_t i = 0; i < results_.size(); ++i) {
    unscale(blend_.models[i], {results_[i].outputs + row * outputs, outputs},
            &values_[i * outputs]);
  }
  for (size_t o = 0, at = row * outputs; o < outputs; ++o, ++at) {
    const auto unit = [&](const Model& model) {
      return model.is_classifier() ? 1 : model.target_scaling.scales[o];
    };
    double mean = values_[o];  // So that a constant stays exactly itself.
    for (size_t i = 0; i < results_.size(); ++i) {
      mean += blend_.weights[i] * (values_[i * outputs + o] - values_[o]);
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
    const double deviation = std::sqrt(variance / independence_);
    if (first.is_classifier()) {
      outputs_[at] = static_cast<float>(std::log(std::max(mean, DBL_MIN)));
      spreads_[at] = static_cast<float>(deviation);
    } else {
      outputs_[at] = first.target_scaling.to_network(o, mean);
      spreads_[at] = static_cast<float>(deviation / first.target_scaling.divisor(o));
      means_[at] = mean;
      deviations_[at] = deviation;
    }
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
  transforms_.invert(outputs);
}

namespace {

void differentiate_mean(const Blend& blend, const double* raw, size_t rows, double* outputs,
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

}  // namespace

void differentiate_blend(const Blend& blend, const double* raw, size_t rows, double* outputs,
                         double* jacobian) {
  differentiate_mean(blend, raw, rows, outputs, jacobian);
  const size_t inputs = total_width(blend.first().schema.inputs);
  const Transforms transforms = transforms_of(blend.first().schema.targets);
  for (size_t row = 0; row < rows; ++row) {
    for (const Transform& transform : transforms.columns) {
      *outputs = transform.inverse(*outputs);
      const double stretch = transform.stretch(*outputs++);
      jacobian = std::transform(jacobian, jacobian + inputs, jacobian,
                                [&](double slope) { return slope * stretch; });
    }
  }
}

}  // namespace mlptrain
