#include "export/formats.hpp"

#include <cmath>

namespace mlptrain::exporting {

RampLists ramp_lists(const Model& model, size_t first_index) {
  RampLists lists;
  for (const Ramp& ramp : model.ramps) {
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

std::vector<float> parameters_by_input(const Model& model) {
  std::vector<float> reordered;
  for (size_t member = 0; member < model.member_count(); ++member) {
    const std::span<const float> parameters = model.parameters_of(member);
    for (const Layer& layer : model.network.spec.layers()) {
      for (size_t input = 0; input < layer.inputs; ++input) {
        for (size_t output = 0; output < layer.outputs; ++output) {
          reordered.push_back(parameters[layer.weights_at + output * layer.inputs + input]);
        }
      }
      reordered.insert(reordered.end(), parameters.data() + layer.biases_at(),
                       parameters.data() + layer.end());
    }
  }
  return reordered;
}

}  // namespace mlptrain::exporting
