#include <fmt/ranges.h>
#include <cmath>
#include "base/text.hpp"
#include "embedded.hpp"
#include "export/formats.hpp"
#include "export/matlab_value.hpp"
#include "export/source.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::exporting {
namespace {

// The keywords of MATLAB and Octave, and what the generated constants call.
constexpr std::string_view matlab_reserved =
    " break catch classdef continue do end_try_catch end_unwind_protect endfor endfunction endif"
    " endparfor endswitch endwhile global parfor spmd try until unwind_protect"
    " unwind_protect_cleanup while char reshape single ";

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
  const std::vector<std::string> lines = wrapped(is_cell ? format_each(value.cells, matlab_literal)
                                                         : format_each(value.values, format_one));
  std::string literal =
      fmt::format("{}{}{}{}", is_cell ? '{' : '[', lines.size() > 1 ? " ...\n    " : "",
                  fmt::join(lines, ", ...\n    "), is_cell ? '}' : ']');
  if (value.rows > 1) {
    literal = fmt::format("reshape({}, {}, {})", literal, value.rows, value.columns);
  }
  return value.kind == MatlabValue::weights ? fmt::format("double(single({}))", literal) : literal;
}

std::string field_assignments(const Model& model) {
  std::vector<std::string> statements;
  for (const auto& [field, value] : matlab_fields(model)) {
    if (value.cells.empty() || value.cells.front().kind != MatlabValue::weights) {
      statements.push_back(fmt::format("params.{} = {};", field, matlab_literal(value)));
      continue;
    }
    for (size_t i = 0; i < value.cells.size(); ++i) {
      statements.push_back(fmt::format("params.{}{{{}, {}}} = {};", field, i % value.rows + 1,
                                       i / value.rows + 1, matlab_literal(value.cells[i])));
    }
  }
  return fmt::to_string(fmt::join(statements, "\n"));
}

}  // namespace

Export matlab_function(const Model& model, const std::filesystem::path& path) {
  const std::string all_code = fmt::format("{}{}", embedded::network_m, embedded::evaluate_m);
  const Language language{all_code, "%", 1, false, matlab_reserved};
  const std::string name = function_name(path.stem(), language);
  if (path.filename() != name + ".m") {
    throw InputError(shown(path),
                     "MATLAB calls a function by its file's name, and this one is no identifier or "
                     "has another meaning in the code",
                     fmt::format("Name the file {}.m.", name));
  }
  TemplateContext context = common_context(model, name, language);
  context.values["evaluate"] = embedded::evaluate_m.substr(0, embedded::evaluate_m.size() - 1);
  context.values["fields"] = field_assignments(model);
  return {fill_template(embedded::network_m, context), name};
}

}  // namespace mlptrain::exporting
