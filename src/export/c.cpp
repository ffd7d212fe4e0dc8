#include <dlfcn.h>
#include <fmt/ranges.h>
#include <memory>
#include "embedded.hpp"
#include "export/formats.hpp"
#include "export/source.hpp"

namespace mlptrain::exporting {
namespace {

// The keywords up to C23, and the macros and types of the headers that the template includes.
constexpr Language c_language{
    .code = embedded::network_c,
    .comment = "//",
    .first_index = 0,
    .ignores_case = false,
    .reserved =
        " alignas alignof asm auto bool break case constexpr continue default do extern false goto"
        " inline long nullptr register restrict short signed sizeof static_assert switch"
        " thread_local true typedef typeof typeof_unqual union unsigned volatile while"
        " main linux unix alloca double_t float_t locale_t ptrdiff_t size_t wchar_t offsetof"
        " fpclassify isfinite isgreater isless isnormal isunordered signbit"
        " HUGE_VAL INFINITY M_E M_PI "};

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

std::string c_ramp(const Ramp& ramp) {
  return fmt::format("{{{}, {}, {}}}", ramp.column, decimal(ramp.centre), decimal(ramp.width));
}

template <class Values, class Format>
std::string c_list(const Values& values, const Format& format_one) {
  return fmt::format("    {}", fmt::join(wrapped(values, format_one), ",\n    "));
}

std::string column_table(const Encoding& encoding, const Scaling& scaling) {
  std::vector<std::string> rows;
  rows.reserve(scaling.size());
  for (size_t i = 0; i < scaling.size(); ++i) {
    rows.push_back(fmt::format("    {{{}, {}, {}, {}, {}}}", encoding.sources[i],
                               static_cast<int>(encoding.categories[i]) - 1,
                               c_double(encoding.fills[i]), decimal(scaling.offsets[i]),
                               decimal(scaling.scales[i])));
  }
  return fmt::to_string(fmt::join(rows, ",\n"));
}

}  // namespace

Export c_source(const Model& model, const std::filesystem::path& path) {
  std::string name = function_name(path.stem(), c_language);
  name += is_in_c_library(name) ? "_net" : "";
  const Encoding encoding = encoding_of(model);
  TemplateContext context = common_context(model, name, c_language);
  context.values.insert({{"widths", c_list(model.network.spec.widths(),
                                           [](size_t width) { return std::to_string(width); })},
                         {"column_table", column_table(encoding, model.input_scaling)},
                         {"ramp_table", c_list(model.ramps, c_ramp)},
                         {"column_words", c_list(encoding.words, c_string)},
                         {"labels", c_list(model.schema.classes, c_string)},
                         {"output_offsets", c_list(model.target_scaling.offsets, c_double)},
                         {"output_scales", c_list(model.target_scaling.scales, c_double)},
                         {"centre", c_list(model.projection.centre, c_double)},
                         {"components", c_list(model.projection.matrix, c_double)}});
  context.values["parameters"] =
      c_list(parameters_by_input(model), [](float value) { return decimal(value) + 'f'; });
  return {fill_template(c_language.code, context), name};
}

}  // namespace mlptrain::exporting
