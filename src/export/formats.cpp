#include "export/formats.hpp"

#include "nn/rational.hpp"

#include <cmath>

namespace mlptrain::exporting {
namespace {

template <class T>
void append(std::vector<T>& table, const std::vector<T>& values) {
  table.insert(table.end(), values.begin(), values.end());
}

void append_by_input(std::vector<float>& table, const NetworkSpec& spec,
                     std::span<const float> parameters) {
  for (const Layer& layer : spec.layers()) {
    const size_t width = round_up(layer.outputs, block_units);
    const size_t weights = table.size();
    const size_t biases = weights + round_up(layer.inputs, block_units) * width;
    table.resize(biases + width);
    for (size_t output = 0; output < layer.outputs; ++output) {
      for (size_t input = 0; input < layer.inputs; ++input) {
        table[weights + input * width + output] =
            parameters[layer.weights_at + output * layer.inputs + input];
      }
      table[biases + output] = parameters[layer.biases_at() + output];
    }
  }
}

template <size_t Terms>
std::vector<float> as_list(const OddRational<Terms>& function) {
  constexpr size_t most_terms = 7;
  std::vector<float> list(1 + 2 * most_terms);
  list[0] = function.limit;
  std::ranges::copy(function.numerator, &list[1]);
  std::ranges::copy(function.denominator, &list[1 + most_terms]);
  return list;
}

std::vector<float> fit_of(Activation activation) {
  switch (activation) {
    case Activation::tanh:
      return as_list(rational_tanh);
    case Activation::gelu:
      return as_list(rational_normal);
    case Activation::silu:
      return as_list(rational_logistic);
    case Activation::relu:
    case Activation::leaky_relu:
      break;
  }
  return as_list(OddRational<1>{});
}

}  // namespace

NetworkSpec padded(const NetworkSpec& spec) {
  std::vector<size_t> widths = spec.widths();
  for (size_t& width : widths) {
    width = round_up(width, block_units);
  }
  return NetworkSpec(widths);
}

RampLists ramp_lists(std::span<const Ramp> ramps, size_t first_index) {
  RampLists lists;
  for (const Ramp& ramp : ramps) {
    lists.columns.push_back(first_index + ramp.column);
    lists.centres.push_back(ramp.centre);
    lists.widths.push_back(ramp.width);
  }
  return lists;
}

Encoding encoding_of(const Model& model) {
  Encoding encoding;
  const auto add = [&](size_t source, size_t category, const std::string& word) {
    encoding.sources.push_back(source);
    encoding.categories.push_back(category);
    encoding.words.push_back(word);
  };
  size_t source = 0;
  for (const Variable& input : model.schema.inputs) {
    for (size_t i = 0; i < input.categories.size(); ++i) {
      add(source, i + 1, input.categories[i]);
    }
    for (size_t i = 0; input.categories.empty() && i < input.width; ++i) {
      add(source + i, 0, "");
    }
    source += input.width;
  }
  encoding.fills = model.missing == Missing::mean ? model.input_statistics.means
                                                  : std::vector<double>(encoding.words.size(), NAN);
  return encoding;
}

std::vector<double> transform_codes(const Variables& variables) {
  std::vector<double> codes;
  for (const Transform& transform : transforms_of(variables).columns) {
    codes.push_back(transform.kind == Transform::none  ? 0
                    : transform.kind == Transform::log ? -1
                                                       : transform.width);
  }
  return codes;
}

FlatBlend flatten(const Blend& blend) {
  FlatBlend flat;
  const size_t layers = most_layers(blend);
  for (size_t i = 0; i < blend.models.size(); ++i) {
    const Model& model = blend.models[i];
    const NetworkSpec& spec = model.network.spec;
    flat.member_weights.push_back(blend.weights[i] / static_cast<double>(model.member_count()));
    flat.inverse_clips.push_back(model.input_scaling.clip > 0 ? 1 / model.input_scaling.clip : 0);
    flat.member_counts.push_back(model.member_count());
    flat.layer_counts.push_back(spec.layers().size());
    flat.activations.push_back(static_cast<size_t>(spec.activation()));
    for (const size_t width : spec.widths()) {
      flat.blocks.push_back(divide_up(width, block_units));
    }
    flat.blocks.resize((i + 1) * (layers + 1));
    append(flat.fits, fit_of(spec.activation()));
    append(flat.fills, encoding_of(model).fills);
    append(flat.offsets, model.input_scaling.offsets);
    append(flat.scales, model.input_scaling.scales);
    append(flat.output_offsets, model.target_scaling.offsets);
    append(flat.output_scales, model.target_scaling.scales);
    append(flat.centres, model.projection.centre);
    append(flat.components, model.projection.matrix);
    append(flat.ramps, model.ramps);
    for (size_t member = 0; member < model.member_count(); ++member) {
      append_by_input(flat.parameters, spec, model.parameters_of(member));
    }
    flat.ramp_starts.push_back(flat.ramps.size());
    flat.parameter_starts.push_back(flat.parameters.size());
  }
  return flat;
}

}  // namespace mlptrain::exporting
