#include "model/jacobian.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mlptrain {
namespace {

using Doubles = std::vector<double>;

// Returns the outputs, and keeps each layer's slopes.
Doubles carry_forward(const NetworkSpec& spec, const float* parameters, Doubles values,
                      std::vector<Doubles>& slopes) {
  slopes.clear();
  for (const Layer& layer : spec.layers()) {
    Doubles next(layer.outputs);
    Doubles& slope = slopes.emplace_back(layer.outputs);
    for (size_t o = 0; o < layer.outputs; ++o) {
      const double sum = std::transform_reduce(values.begin(), values.end(),
                                               parameters + layer.weights_at + o * layer.inputs,
                                               double{parameters[layer.biases_at() + o]});
      const Activated unit =
          &layer == &spec.layers().back() ? Activated{sum, 1} : activate(spec.activation(), sum);
      next[o] = unit.value;
      slope[o] = unit.slope;
    }
    values = std::move(next);
  }
  return values;
}

// `matrix` has a row of `columns` for each of the deltas.
template <class T>
Doubles through(const T* matrix, size_t columns, const Doubles& deltas) {
  Doubles result(columns);
  for (const double delta : deltas) {
    for (size_t i = 0; delta != 0 && i < columns; ++i) {
      result[i] += delta * matrix[i];
    }
    matrix += columns;
  }
  return result;
}

// From the derivatives by a network's outputs to those by the scaled inputs.
Doubles carry_back(const Model& model, const float* parameters, const std::vector<Doubles>& slopes,
                   Doubles deltas) {
  for (size_t l = slopes.size(); l-- > 0;) {
    const Layer& layer = model.network.spec.layers()[l];
    std::transform(deltas.begin(), deltas.end(), slopes[l].begin(), deltas.begin(),
                   std::multiplies());
    deltas = through(parameters + layer.weights_at, layer.inputs, deltas);
  }
  const Projection& projection = model.projection;
  return projection.empty() ? deltas
                            : through(projection.matrix.data(), projection.centre.size(), deltas);
}

void finish_outputs(const Model& model, Doubles& values) {
  const double largest = *std::max_element(values.begin(), values.end());
  for (size_t o = 0; o < values.size(); ++o) {
    values[o] = model.is_classifier()
                    ? std::exp(values[o] - largest)
                    : values[o] * model.target_scaling.scales[o] + model.target_scaling.offsets[o];
  }
  const double total = model.is_classifier() ? std::reduce(values.begin(), values.end()) : 1;
  for (double& value : values) {
    value /= total;
  }
}

// The derivatives of one finished output by the network's own.
Doubles seed_for(const Model& model, const Doubles& finished, size_t output) {
  Doubles seed(finished.size());
  for (size_t o = 0; model.is_classifier() && o < seed.size(); ++o) {
    seed[o] = -finished[output] * finished[o];
  }
  seed[output] += model.is_classifier() ? finished[output] : model.target_scaling.scales[output];
  return seed;
}

void add_by_raw_inputs(const Model& model, const Doubles& by_scaled, const double* raw,
                       double share, double* sums) {
  size_t column = 0;
  for (const Variable& input : model.schema.inputs) {
    for (size_t i = 0; input.categories.empty() && i < input.width; ++i) {
      sums[i] += std::isnan(raw[i])
                     ? 0
                     : share * by_scaled[column + i] / model.input_scaling.scales[column + i];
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
  const double share = 1 / static_cast<double>(model.member_count());
  Encoder encoder(model);
  std::vector<Doubles> slopes;
  for (size_t row = 0; row < rows;
       ++row, raw += inputs, outputs += count, jacobian += count * inputs) {
    const std::span<const double> encoded = encoder.exactly(raw);
    std::fill_n(outputs, count, encoded.empty() ? NAN : 0);
    std::fill_n(jacobian, count * inputs, encoded.empty() ? NAN : 0);
    for (size_t member = 0; !encoded.empty() && member < model.member_count(); ++member) {
      const float* parameters = model.parameters_of(member).data();
      Doubles values =
          carry_forward(model.network.spec, parameters, {encoded.begin(), encoded.end()}, slopes);
      finish_outputs(model, values);
      for (size_t o = 0; o < count; ++o) {
        outputs[o] += share * values[o];
        add_by_raw_inputs(model, carry_back(model, parameters, slopes, seed_for(model, values, o)),
                          raw, share, jacobian + o * inputs);
      }
    }
  }
}

}  // namespace mlptrain
