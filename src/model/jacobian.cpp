#include "model/row_predictor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nn/double_pass.hpp"

namespace mlptrain {
namespace {

// From a network's outputs to probabilities, or to transformed targets.
void postprocess(const Model& model, std::span<const double> outputs, std::span<double> values) {
  const double largest = *std::max_element(outputs.begin(), outputs.end());
  for (size_t o = 0; o < values.size(); ++o) {
    values[o] = model.is_classifier()
                    ? std::exp(outputs[o] - largest)
                    : outputs[o] * model.target_scaling.scales[o] + model.target_scaling.offsets[o];
  }
  const double total = model.is_classifier() ? std::reduce(values.begin(), values.end()) : 1;
  for (double& value : values) {
    value /= total;
  }
}

// Writes the derivatives of `values[output]`, from `postprocess`, by the network's outputs.
void write_seed(const Model& model, std::span<const double> values, size_t output,
                std::span<double> seed) {
  for (size_t o = 0; o < seed.size(); ++o) {
    seed[o] = model.is_classifier() ? -values[output] * values[o] : 0;
  }
  seed[output] += model.is_classifier() ? values[output] : model.target_scaling.scales[output];
}

// From a gradient by the network's inputs to one by the scaled columns, for which `scratch` has
// room.
std::span<const double> unproject(const Projection& projection, std::span<const double> gradient,
                                  std::span<double> scratch) {
  if (projection.empty()) {
    return gradient;
  }
  std::fill(scratch.begin(), scratch.end(), 0.0);
  for (size_t component = 0; component < gradient.size(); ++component) {
    for (size_t i = 0; i < scratch.size(); ++i) {
      scratch[i] += gradient[component] * projection.matrix[component * scratch.size() + i];
    }
  }
  return scratch;
}

// Adds `weight` times the gradient by the raw inputs, given that by the scaled columns and ramps.
void add_raw_gradient(const Model& model, std::span<const double> by_scaled, const double* raw,
                      double weight, double* sums) {
  size_t column = 0;
  size_t ramp = 0;
  for (const Variable& input : model.schema.inputs) {
    for (size_t i = 0; input.categories.empty() && i < input.width; ++i) {
      const double value = input.transforms[i](raw[i]);
      double slope = by_scaled[column + i] * model.input_scaling.slope(column + i, value);
      for (; ramp < model.ramps.size() && model.ramps[ramp].column <= column + i; ++ramp) {
        slope += by_scaled[model.input_scaling.size() + ramp] * model.ramps[ramp].slope(value);
      }
      sums[i] += std::isnan(raw[i]) ? 0 : weight * slope / input.transforms[i].stretch(raw[i]);
    }
    column += input.encoded_width();
    raw += input.width;
    sums += input.width;
  }
}

}  // namespace

void differentiate_model(const Model& model, const double* raw, size_t rows, double* outputs,
                         double* jacobian) {
  const size_t inputs = total_width(model.schema.inputs);
  const size_t count = model.network.spec.outputs();
  const double weight = 1 / static_cast<double>(model.member_count());
  Encoder encoder(model);
  DoublePass<float> pass(model.network.spec);
  std::vector<double> values(count);
  std::vector<double> seed(count);
  std::vector<double> scratch(model.projection.centre.size());
  for (size_t row = 0; row < rows;
       ++row, raw += inputs, outputs += count, jacobian += count * inputs) {
    const std::span<const double> encoded = encoder.encode(raw);
    std::fill_n(outputs, count, encoded.empty() ? NAN : 0);
    std::fill_n(jacobian, count * inputs, encoded.empty() ? NAN : 0);
    for (size_t member = 0; !encoded.empty() && member < model.member_count(); ++member) {
      postprocess(model, pass.forward(model.parameters_of(member).data(), encoded.data()), values);
      for (size_t o = 0; o < count; ++o) {
        outputs[o] += weight * values[o];
        write_seed(model, values, o, seed);
        pass.backward(seed);
        add_raw_gradient(model, unproject(model.projection, pass.input_gradient(), scratch), raw,
                         weight, jacobian + o * inputs);
      }
    }
  }
}

}  // namespace mlptrain
