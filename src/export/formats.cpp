#include "export/formats.hpp"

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
    for (size_t input = 0; input < layer.inputs; ++input) {
      for (size_t output = 0; output < layer.outputs; ++output) {
        table.push_back(parameters[layer.weights_at + output * layer.inputs + input]);
      }
    }
    table.insert(table.end(), parameters.data() + layer.biases_at(),
                 parameters.data() + layer.end());
  }
}

}  // namespace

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
    append(flat.widths, spec.widths());
    flat.widths.resize((i + 1) * (layers + 1));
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
