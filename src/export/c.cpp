#include <dlfcn.h>
#include <fmt/ranges.h>
#include <memory>
#include "embedded.hpp"
#include "export/formats.hpp"
#include "export/source.hpp"

namespace mlptrain::exporting {
namespace {

// A function of such a name would replace the library's throughout the user's program.
bool is_in_c_library(const std::string& name) {
  const std::unique_ptr<void, int (*)(void*)> library(dlopen("libm.so.6", RTLD_LAZY), dlclose);
  return library && dlsym(library.get(), name.c_str()) != nullptr;  // libc is searched too.
}

std::string c_string(const std::string& text) {
  std::string literal = "\"";
  for (const char byte : text) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal +=
        is_plain ? std::string(1, byte) : fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  return literal + '"';
}

std::string c_double(double value) {
  return std::isnan(value) ? "NAN" : decimal(value);
}

std::string c_float(float value) {
  return decimal(value) + 'f';
}

std::string c_ramp(const Ramp& ramp) {
  return fmt::format("{{{}, {}, {}}}", ramp.column, decimal(ramp.centre), decimal(ramp.width));
}

template <class Values, class Format>
std::string c_list(const Values& values, const Format& format_one) {
  return fmt::format("    {}", fmt::join(wrapped(values, format_one), ",\n    "));
}

std::string column_table(const Encoding& encoding, const FlatBlend& flat) {
  std::vector<std::string> rows;
  rows.reserve(flat.scales.size());
  for (size_t i = 0; i < flat.scales.size(); ++i) {
    const size_t column = i % encoding.sources.size();
    rows.push_back(fmt::format("    {{{}, {}, {}, {}, {}}}", encoding.sources[column],
                               static_cast<int>(encoding.categories[column]) - 1,
                               c_double(flat.fills[i]), decimal(flat.offsets[i]),
                               decimal(1 / flat.scales[i])));
  }
  return fmt::to_string(fmt::join(rows, ",\n"));
}

std::string submodel_table(const FlatBlend& flat) {
  std::vector<std::string> rows;
  rows.reserve(flat.member_counts.size());
  for (size_t i = 0; i < flat.member_counts.size(); ++i) {
    rows.push_back(fmt::format(
        "    {{{}, {}, {}, {}, {}, {}, {}, {}, {}}}", decimal(flat.member_weights[i]),
        decimal(flat.inverse_clips[i]), flat.member_counts[i], flat.layer_counts[i],
        flat.activations[i], flat.ramp_starts[i], flat.ramp_starts[i + 1] - flat.ramp_starts[i],
        flat.parameter_starts[i],
        (flat.parameter_starts[i + 1] - flat.parameter_starts[i]) / flat.member_counts[i]));
  }
  return fmt::to_string(fmt::join(rows, ",\n"));
}

}  // namespace

Export c_source(const Blend& blend, const std::filesystem::path& path) {
  std::string name = function_name(path.stem(), c_language, blend.first().schema.has_transforms());
  name += is_in_c_library(name) ? "_net" : "";
  const Encoding encoding = encoding_of(blend.first());
  const FlatBlend flat = flatten(blend);
  TemplateContext context = common_context(blend, name, c_language);
  context.values.insert(
      {{"submodel_table", submodel_table(flat)},
       {"parameter_count", std::to_string(flat.parameters.size())},
       {"fits", c_list(flat.fits, c_float)},
       {"blocks", c_list(flat.blocks, [](size_t width) { return std::to_string(width); })},
       {"column_table", column_table(encoding, flat)},
       {"ramp_table", c_list(flat.ramps, c_ramp)},
       {"column_words", c_list(encoding.words, c_string)},
       {"labels", c_list(blend.first().schema.classes, c_string)},
       {"output_offsets", c_list(flat.output_offsets, c_double)},
       {"output_scales", c_list(flat.output_scales, c_double)},
       {"input_logs", c_list(transform_codes(blend.first().schema.inputs), c_double)},
       {"output_logs", c_list(transform_codes(blend.first().schema.targets), c_double)},
       {"centre", c_list(flat.centres, c_double)},
       {"components", c_list(flat.components, c_double)}});
  context.values["parameters"] = c_list(flat.parameters, c_float);
  return {fill_template(make_way_for(name, embedded::network_c, c_language), context), name};
}

}  // namespace mlptrain::exporting
