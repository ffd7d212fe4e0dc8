#include "dataset/prediction_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// Those of its NetCDF variable, or else one that is named after it.
Dimensions dims_of(const Variable& variable, const Dimensions& known = {}) {
  size_t volume = 1;
  std::ranges::for_each(known, [&](const Dimension& dim) { volume *= dim.size; });
  return volume == variable.width ? known : Dimensions{{variable.name + "_index", variable.width}};
}

Dimensions target_dims(const Schema& schema, size_t target) {
  return dims_of(schema.targets[target],
                 schema.target_dims.empty() ? Dimensions() : schema.target_dims[target]);
}

}  // namespace

PredictionTable::PredictionTable(const Blend& blend, const PredictionExtras& extras)
    : blend_(blend), extras_(extras) {
  layout_.labels = model_.schema.classes;
  add_targets(std::array{""});
  if (blend.network_count() > 1) {
    add_targets(std::array{"_std"});
  }
  for (size_t i = 0; extras.probabilities && i < layout_.labels.size(); ++i) {
    const std::string name = "probability_" + layout_.labels[i];
    layout_.arrays.push_back({name, name, {}, {layout_.columns.size()}});
    layout_.columns.push_back({name});
  }
  if (extras.coverage > 0) {
    factors_ = blend.calibration.factors(extras.coverage);
    add_targets(std::array{"_low", "_high"});
  }
  if (extras.jacobian) {
    add_jacobian();
  }
  const std::vector<std::string> targets = names_of(model_.schema.targets);
  for (const std::string& name : extras.coverage > 0 ? targets : std::vector<std::string>()) {
    for (const std::string& bound : {name + "_low", name + "_high"}) {
      if (std::ranges::count(targets, bound) > 0) {
        throw InputError(
            "--interval",
            fmt::format("the target {} has the name of a bound of {}", quote(bound), quote(name)),
            "Rename that column, and train again.");
      }
    }
  }
}

// Each target column in turn gets a column for each suffix.
void PredictionTable::add_targets(std::span<const char* const> suffixes) {
  const Scaling& scaling = model_.target_scaling;
  size_t output = 0;
  for (size_t target = 0; target < model_.schema.targets.size(); ++target) {
    const Variable& variable = model_.schema.targets[target];
    const size_t first_array = layout_.arrays.size();
    for (const char* suffix : suffixes) {
      const std::string name = variable.name + suffix;
      layout_.arrays.push_back({name, name, target_dims(model_.schema, target)});
    }
    for (const std::string& name : column_names({variable})) {
      // On a large offset, nine digits would round away what the network predicted.
      const bool has_offset = std::abs(scaling.offsets[output]) > 10 * scaling.scales[output];
      for (size_t i = 0; i < suffixes.size(); ++i) {
        const bool is_spread = suffixes[i] == std::string_view("_std");
        layout_.arrays[first_array + i].columns.push_back(layout_.columns.size());
        layout_.columns.push_back({name + suffixes[i], has_offset && !is_spread ? 17 : 9});
      }
      ++output;
    }
  }
}

void PredictionTable::add_jacobian() {
  const Schema& schema = model_.schema;
  Variables inputs;
  for (size_t i = 0, column = 0; i < schema.inputs.size(); ++i) {
    const bool is_numeric = schema.inputs[i].categories.empty();
    inputs.insert(inputs.end(), is_numeric ? 1 : 0, schema.inputs[i]);
    for (const size_t end = column + schema.inputs[i].width; column < end; ++column) {
      numeric_inputs_.insert(numeric_inputs_.end(), is_numeric ? 1 : 0, column);
    }
  }
  Variables outputs = model_.is_classifier() ? Variables() : schema.targets;
  for (const std::string& label : schema.classes) {
    outputs.push_back({"probability_" + label});
  }
  for (size_t target = 0; target < outputs.size(); ++target) {
    const Variable& output = outputs[target];
    const size_t first_array = layout_.arrays.size();
    for (const Variable& input : inputs) {
      Dimensions dims = model_.is_classifier() ? Dimensions() : target_dims(schema, target);
      std::ranges::copy(dims_of(input), std::back_inserter(dims));
      // NetCDF allows no slash in a name.
      layout_.arrays.push_back({fmt::format("d{}_d{}", output.name, input.name),
                                derivative_name(output.name, input.name), dims});
    }
    for (const std::string& output_name : column_names({output})) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        for (const std::string& input_name : column_names({inputs[i]})) {
          layout_.arrays[first_array + i].columns.push_back(layout_.columns.size());
          layout_.columns.push_back({derivative_name(output_name, input_name)});
        }
      }
    }
  }
  jacobian_.resize(outputs_ * (1 + total_width(schema.inputs)));
}

void PredictionTable::write(const BlendPredictor& predictor, Block inputs,
                            const BlendPredictor::Result& result, TableWriter& writer) {
  const size_t width = layout_.columns.size();
  const size_t most_rows = std::max<size_t>(1, most_columns / width);
  for (size_t first = 0; first < inputs.rows; first += most_rows) {
    const size_t rows = std::min(most_rows, inputs.rows - first);
    values_.assign(rows * width, NAN);
    for (size_t row = first; row < first + rows; ++row) {
      if (std::isnan(result.outputs[row * outputs_])) {
        continue;
      }
      double* out = &values_[(row - first) * width];
      out = model_.is_classifier() ? write_class(predictor, result, row, out)
                                   : write_targets(inputs.row(row), result, row, out);
      if (extras_.jacobian) {
        write_jacobian(inputs.row(row), out);
      }
    }
    writer.write({values_.data(), rows, width});
  }
}

double* PredictionTable::write_class(const BlendPredictor& predictor,
                                     const BlendPredictor::Result& result, size_t row,
                                     double* out) const {
  const float* logits = result.outputs + row * outputs_;
  const size_t choice = std::max_element(logits, logits + outputs_) - logits;
  *out++ = static_cast<double>(choice);
  if (result.spreads != nullptr) {
    *out++ = result.spreads[row * outputs_ + choice];
  }
  if (extras_.probabilities) {
    predictor.to_user_units(result, row, std::exchange(out, out + outputs_));
  }
  return out;
}

// Under a transform, the spread is brought to the user's units by the slope at the mean.
double* PredictionTable::write_targets(const double* inputs, const BlendPredictor::Result& result,
                                       size_t row, double* out) const {
  const double* means = result.means + row * outputs_;
  const double* deviations = result.deviations + row * outputs_;
  double* const values = std::exchange(out, out + outputs_);
  std::copy_n(means, outputs_, values);
  transforms_.invert(values);
  for (size_t o = 0; result.spreads != nullptr && o < outputs_; ++o) {
    *out++ = deviations[o] * transforms_[o].stretch(values[o]);
  }
  for (size_t o = 0; o < factors_.size(); ++o) {
    std::tie(out[0], out[1]) =
        blend_.bounds(o, factors_[o], transforms_[o], inputs, means[o], deviations[o]);
    out += 2;
  }
  return out;
}

void PredictionTable::write_jacobian(const double* inputs, double* out) {
  const size_t width = jacobian_.size() / outputs_ - 1;
  double* const values = &jacobian_[outputs_ * width];
  differentiate_blend(blend_, inputs, 1, values, jacobian_.data());
  for (size_t o = 0; o < outputs_; ++o) {
    for (const size_t input : numeric_inputs_) {
      *out++ = jacobian_[o * width + input];
    }
  }
}

}  // namespace mlptrain
