#include <fmt/ranges.h>
#include <cmath>
#include "data/classes.hpp"
#include "embedded.hpp"
#include "export/formats.hpp"
#include "export/source.hpp"
#include "formats/files.hpp"
#include "formats/mat/mat.hpp"
#include "formats/model_file.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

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

MatlabVariables fields_of(const Model& model) {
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
  const RampLists ramps = ramp_lists(model.ramps, 1);
  const size_t components = model.projection.empty() ? 0 : spec.inputs();
  return {{"input_names", texts_value(column_names(model.schema.inputs))},
          {"categories", categories_value(model.schema.inputs)},
          {"output_names", texts_value(column_names(model.schema.targets))},
          {"classes", classes_value(model.schema.classes)},
          {"activation", text_value(activation_name(spec.activation()))},
          {"input_fill", row_value(encoding_of(model).fills)},
          {"input_offset", row_value(model.input_scaling.offsets)},
          {"input_scale", row_value(model.input_scaling.scales)},
          {"input_clip", row_value({model.input_scaling.clip})},
          {"ramp_column", row_value({ramps.columns.begin(), ramps.columns.end()})},
          {"ramp_centre", row_value(ramps.centres)},
          {"ramp_width", row_value(ramps.widths)},
          {"output_offset", row_value(outputs.offsets)},
          {"output_scale", row_value(outputs.scales)},
          {"pca_centre", row_value(model.projection.centre)},
          {"pca_matrix", matrix_value<double>(model.projection.matrix, components)},
          {"weights", std::move(weights)},
          {"biases", std::move(biases)}};
}

MatlabValue struct_value(MatlabVariables&& fields) {
  MatlabValue value{MatlabValue::structure, 1, 1};
  for (auto& [name, field] : fields) {
    value.field_names.push_back(name);
    value.cells.push_back(std::move(field));
  }
  return value;
}

// The struct that matlab/+mlptrain/+internal/evaluate.m runs, for both .m and .mat files.
MatlabVariables matlab_fields(const Blend& blend) {
  MatlabVariables fields = fields_of(blend.first());
  if (const Schema& schema = blend.first().schema; schema.has_transforms()) {
    fields.emplace_back("input_log", row_value(transform_codes(schema.inputs)));
    fields.emplace_back("output_log", row_value(transform_codes(schema.targets)));
  }
  if (blend.models.size() > 1) {
    MatlabValue others{MatlabValue::cell, 1, blend.models.size() - 1};
    for (const Model& model : std::span(blend.models).subspan(1)) {
      others.cells.push_back(struct_value(fields_of(model)));
    }
    fields.emplace_back("others", std::move(others));
    fields.emplace_back("blend_weights", row_value(blend.weights));
  }
  return fields;
}

std::string matlab_string(const std::string& text) {
  std::string literal = "'";
  bool has_codes = false;
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) < ' ') {
      literal += fmt::format("', char({}), '", static_cast<int>(byte));
      has_codes = true;
    } else {
      literal.append(byte == '\'' ? 2 : 1, byte);
    }
  }
  return has_codes ? '[' + literal + "']" : literal + '\'';
}

std::string matlab_literal(const MatlabValue& value) {
  if (value.kind == MatlabValue::text) {
    return matlab_string(value.utf8);
  }
  const auto format_one = [&](double number) {
    return std::isnan(number)                   ? "NaN"
           : value.kind == MatlabValue::weights ? decimal(static_cast<float>(number))
                                                : decimal(number);
  };
  const bool is_cell = value.kind == MatlabValue::cell;
  const std::vector<std::string> lines =
      is_cell ? wrapped(value.cells, matlab_literal) : wrapped(value.values, format_one);
  std::string literal =
      fmt::format("{}{}{}{}", is_cell ? '{' : '[', lines.size() > 1 ? " ...\n    " : "",
                  fmt::join(lines, ", ...\n    "), is_cell ? '}' : ']');
  if (value.rows > 1) {
    literal = fmt::format("reshape({}, {}, {})", literal, value.rows, value.columns);
  }
  return value.kind == MatlabValue::weights ? fmt::format("double(single({}))", literal) : literal;
}

// A struct, and a cell array of weights or of structs, is assigned part by part.
void assign(const std::string& target, const MatlabValue& value,
            std::vector<std::string>& statements) {
  const MatlabValue::Kind inner = value.cells.empty() ? value.kind : value.cells.front().kind;
  if (value.kind == MatlabValue::structure) {
    for (size_t i = 0; i < value.cells.size(); ++i) {
      assign(fmt::format("{}.{}", target, value.field_names[i]), value.cells[i], statements);
    }
  } else if (value.kind == MatlabValue::cell &&
             (inner == MatlabValue::weights || inner == MatlabValue::structure)) {
    for (size_t i = 0; i < value.cells.size(); ++i) {
      assign(fmt::format("{}{{{}, {}}}", target, i % value.rows + 1, i / value.rows + 1),
             value.cells[i], statements);
    }
  } else {
    statements.push_back(fmt::format("{} = {};", target, matlab_literal(value)));
  }
}

}  // namespace

Export matlab_function(const Blend& blend, const std::filesystem::path& path) {
  const std::string name =
      function_name(path.stem(), matlab_language, blend.first().schema.has_transforms());
  if (path.filename() != name + ".m") {
    throw InputError(shown(path),
                     "MATLAB calls a function by its file's name, and this one is no identifier or "
                     "has another meaning in the code",
                     fmt::format("Name the file {}.m.", name));
  }
  TemplateContext context = common_context(blend, name, matlab_language);
  context.values["evaluate"] = make_way_for(name, embedded::evaluate_m, matlab_language);
  context.values["evaluate"].pop_back();
  std::vector<std::string> statements;
  assign("params", struct_value(matlab_fields(blend)), statements);
  context.values["fields"] = fmt::to_string(fmt::join(statements, "\n"));
  return {fill_template(make_way_for(name, embedded::network_m, matlab_language), context), name};
}

Export mat_file(const Blend& blend, const std::filesystem::path& path) {
  MatlabVariables variables = matlab_fields(blend);
  // Both encoders can throw, which GCC 12 mishandles inside an aggregate initializer.
  MatlabValue model_file{.kind = MatlabValue::bytes};
  model_file.utf8 = encode_model(blend);
  variables.emplace_back("model_file", std::move(model_file));
  std::string bytes = encode_mat(variables, path);
  return {std::move(bytes)};
}

}  // namespace mlptrain::exporting
