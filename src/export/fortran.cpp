#include <fmt/ranges.h>
#include "embedded.hpp"
#include "export/formats.hpp"
#include "export/source.hpp"

namespace mlptrain::exporting {
namespace {

template <class Number>
std::string fortran_literal(Number value) {
  if constexpr (std::is_integral_v<Number>) {
    return std::to_string(value);
  } else {
    return decimal(value) + (std::is_same_v<Number, double> ? "_real64" : "");
  }
}

// The standard allows a statement 255 continuation lines.
template <class Number>
std::string data_statements(const char* array, const std::vector<Number>& values) {
  constexpr size_t values_per_statement = 500;
  std::string statements;
  for (size_t first = 0; first < values.size(); first += values_per_statement) {
    const size_t count = std::min(values_per_statement, values.size() - first);
    const std::vector<std::string> lines =
        wrapped(std::span(values).subspan(first, count), fortran_literal<Number>);
    const std::string part =
        count < values.size() ? fmt::format("({}:{})", first + 1, first + count) : "";
    statements +=
        fmt::format("  data {}{} / &\n    {} /\n", array, part, fmt::join(lines, ", &\n    "));
  }
  return statements;
}

std::string fortran_tables(const Blend& blend, const FlatBlend& flat, const Encoding& encoding,
                           const TemplateContext& context) {
  std::vector<size_t> sources = encoding.sources;
  for (size_t& source : sources) {
    ++source;
  }
  std::string tables =
      data_statements("member_weights", flat.member_weights) +
      data_statements("members", flat.member_counts) +
      data_statements("layer_counts", flat.layer_counts) +
      data_statements("activation_numbers", flat.activations) +
      data_statements("parameter_starts", flat.parameter_starts) +
      data_statements("blocks", flat.blocks) + data_statements("sources", sources) +
      data_statements("categories", encoding.categories) +
      data_statements("offsets", flat.offsets) + data_statements("scales", flat.scales) +
      data_statements("centre", flat.centres) + data_statements("components", flat.components);
  if (const RampLists ramps = ramp_lists(flat.ramps, 1); !flat.ramps.empty()) {
    tables += data_statements("ramp_starts", flat.ramp_starts) +
              data_statements("ramp_columns", ramps.columns) +
              data_statements("ramp_centres", ramps.centres) +
              data_statements("ramp_widths", ramps.widths);
  }
  if (context.conditions.contains("smooth")) {
    tables += data_statements("fits", flat.fits);
  }
  if (context.conditions.contains("clips")) {
    tables += data_statements("inverse_clips", flat.inverse_clips);
  }
  if (blend.first().missing == Missing::mean) {
    tables += data_statements("fills", flat.fills);
  }
  if (!blend.first().is_classifier()) {
    tables += data_statements("output_offsets", flat.output_offsets) +
              data_statements("output_scales", flat.output_scales);
  }
  tables += data_statements("input_logs", transform_codes(blend.first().schema.inputs)) +
            data_statements("output_logs", transform_codes(blend.first().schema.targets));
  tables += data_statements("parameters", flat.parameters);
  tables.pop_back();
  return tables;
}

// Statements that put these bytes in the variable `text`, each short enough for one line. To some
// compilers a backslash in quotes is an escape, so it is spelled as a code too.
std::string text_statements(const std::string& text) {
  constexpr size_t longest_piece = 60;
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
  };
  std::string statements;
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    const std::string_view rest = std::string_view(text).substr(at, longest_piece);
    length = std::find_if_not(rest.begin(), rest.end(), is_plain) - rest.begin();
    const std::string piece = length > 0
                                  ? fmt::format("'{}'", rest.substr(0, length))
                                  : fmt::format("char({})", static_cast<unsigned char>(text[at]));
    length = std::max<size_t>(length, 1);
    statements +=
        fmt::format("\n      text{} = {}", at > 0 ? fmt::format("({}:)", at + 1) : "", piece);
  }
  return statements;
}

std::string text_cases(const std::vector<std::string>& texts) {
  std::vector<std::string> cases;
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].empty()) {
      cases.push_back(fmt::format("    case ({}){}", i + 1, text_statements(texts[i])));
    }
  }
  return fmt::to_string(fmt::join(cases, "\n"));
}

}  // namespace

Export fortran_module(const Blend& blend, const std::filesystem::path& path) {
  const Model& model = blend.first();
  const std::string name =
      function_name(path.stem(), fortran_language, blend.first().schema.has_transforms());
  const Encoding encoding = encoding_of(model);
  size_t longest = 1;
  for (const std::vector<std::string>* texts : {&encoding.words, &model.schema.classes}) {
    for (const std::string& text : *texts) {
      longest = std::max(longest, text.size());
    }
  }
  TemplateContext context = common_context(blend, name, fortran_language);
  const FlatBlend flat = flatten(blend);
  context.values.insert({{"parameter_count", std::to_string(flat.parameters.size())},
                         {"longest_text", std::to_string(longest)},
                         {"column_words", text_cases(encoding.words)},
                         {"labels", text_cases(model.schema.classes)}});
  context.values["tables"] =
      make_way_for(name, fortran_tables(blend, flat, encoding, context), fortran_language);
  if (model.schema.has_text() || model.is_classifier()) {
    context.conditions.insert("texts");
  }
  return {fill_template(make_way_for(name, embedded::network_f90, fortran_language), context),
          name};
}

}  // namespace mlptrain::exporting
