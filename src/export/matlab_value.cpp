#include "export/matlab_value.hpp"

#include "data/classes.hpp"
#include "export/tables.hpp"
#include "formats/text/lines.hpp"

namespace mlptrain::exporting {
namespace {

MatlabValue row_value(const std::vector<double>& values) {
  return {MatlabValue::numbers, values.empty() ? 0U : 1U, values.size(), values};
}

template <class Number>
MatlabValue matrix_value(std::span<const Number> by_rows, size_t rows) {
  MatlabValue matrix{std::is_same_v<Number, float> ? MatlabValue::weights : MatlabValue::numbers,
                     rows, rows > 0 ? by_rows.size() / rows : 0};
  for (size_t i = 0; i < by_rows.size(); ++i) {
    matrix.values.push_back(by_rows[i % rows * matrix.columns + i / rows]);
  }
  return matrix;
}

MatlabValue text_value(const std::string& text) {
  return {.kind = MatlabValue::text, .utf8 = as_utf8(text)};
}

MatlabValue texts_value(const std::vector<std::string>& texts) {
  MatlabValue cell{MatlabValue::cell, texts.empty() ? 0U : 1U, texts.size()};
  std::transform(texts.begin(), texts.end(), std::back_inserter(cell.cells), text_value);
  return cell;
}

MatlabValue categories_value(const Variables& inputs) {
  MatlabValue cell{MatlabValue::cell, 1, total_width(inputs)};
  for (const Variable& input : inputs) {
    cell.cells.insert(cell.cells.end(), input.width, texts_value(input.categories));
  }
  return cell;
}

// Numbers if every label is one.
MatlabValue classes_value(const std::vector<std::string>& labels) {
  std::vector<double> values;
  for (const std::string& label : labels) {
    const std::optional<double> value = label_value(label);
    if (!value) {
      return texts_value(labels);
    }
    values.push_back(*value);
  }
  return row_value(values);
}

}  // namespace

MatlabVariables matlab_fields(const Model& model) {
  const NetworkSpec& spec = model.network.spec;
  MatlabValue weights{MatlabValue::cell, model.member_count(), spec.layers().size()};
  MatlabValue biases = weights;
  for (const Layer& layer : spec.layers()) {
    for (size_t member = 0; member < model.member_count(); ++member) {
      const std::span<const float> parameters = model.parameters_of(member);
      weights.cells.push_back(
          matrix_value(parameters.subspan(layer.weights_at, layer.weight_count()), layer.outputs));
      biases.cells.push_back(
          matrix_value(parameters.subspan(layer.biases_at(), layer.outputs), layer.outputs));
    }
  }
  const Scaling outputs = model.is_classifier() ? Scaling{} : model.target_scaling;
  const size_t components = model.projection.empty() ? 0 : spec.inputs();
  return {{"input_names", texts_value(column_names(model.schema.inputs))},
          {"categories", categories_value(model.schema.inputs)},
          {"output_names", texts_value(column_names(model.schema.targets))},
          {"classes", classes_value(model.schema.classes)},
          {"activation", text_value(activation_name(spec.activation()))},
          {"input_fill", row_value(encoding_of(model).fills)},
          {"input_offset", row_value(model.input_scaling.offsets)},
          {"input_scale", row_value(model.input_scaling.scales)},
          {"output_offset", row_value(outputs.offsets)},
          {"output_scale", row_value(outputs.scales)},
          {"pca_centre", row_value(model.projection.centre)},
          {"pca_matrix", matrix_value<double>(model.projection.matrix, components)},
          {"weights", std::move(weights)},
          {"biases", std::move(biases)}};
}

}  // namespace mlptrain::exporting
