#include "export/source.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include "base/text.hpp"
#include "export/formats.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/version.hpp"

namespace mlptrain::exporting {
namespace {

// A user's text for a comment. The quotes keep a backslash from the end of the line.
std::string quoted_for_comment(const std::string& raw) {
  constexpr size_t longest = 60;
  const std::string text = as_utf8(raw);
  std::string safe;
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    const auto first = static_cast<unsigned char>(text[at]);
    length = first < 0x80 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    const std::string character = text.substr(at, length);
    if (safe.size() >= longest) {
      return '"' + safe + "...\"";
    }
    // These end a line, reverse it on screen, or start a comment for Fortran's preprocessor.
    const bool is_special = first < ' ' || (character >= "\x7F" && character < "\u00A0") ||
                            (character >= "\u2028" && character <= "\u202E") ||
                            (character >= "\u2066" && character <= "\u2069") ||
                            (first == '*' && safe.ends_with('/'));
    safe += is_special ? "_" : character;
  }
  return '"' + safe + '"';
}

void list_variables(const Variables& variables, size_t first_index,
                    std::vector<std::string>& lines) {
  size_t index = first_index;
  for (const Variable& variable : variables) {
    const std::string place = variable.width == 1
                                  ? std::to_string(index)
                                  : fmt::format("{} to {}", index, index + variable.width - 1);
    lines.push_back(fmt::format("{:>5}  {}{}", place, quoted_for_comment(variable.name),
                                variable.categories.empty() ? "" : ", as the number of its word:"));
    for (size_t i = 0; i < variable.categories.size(); ++i) {
      lines.push_back(
          fmt::format("{:>10}  {}", first_index + i, quoted_for_comment(variable.categories[i])));
    }
    index += variable.width;
  }
}

std::string description_of(const Model& model, const Language& language) {
  std::vector<std::string> lines{"The inputs, in the units of the training data:"};
  list_variables(model.schema.inputs, language.first_index, lines);
  lines.emplace_back(model.missing == Missing::mean
                         ? "An input that is NaN gets its mean over the training rows."
                         : "If an input is NaN, so are the results.");
  if (std::ranges::count(transform_codes(model.schema.inputs), -1) > 0) {
    lines.emplace_back(
        "The results are NaN if an input that is taken as a logarithm is not above 0.");
  }
  if (model.is_classifier()) {
    lines.emplace_back("The outputs are the probabilities of the classes:");
    for (size_t i = 0; i < model.schema.classes.size(); ++i) {
      lines.push_back(fmt::format("{:>5}  {}", language.first_index + i,
                                  quoted_for_comment(model.schema.classes[i])));
    }
  } else {
    lines.emplace_back("The outputs, in the units of the training data:");
    list_variables(model.schema.targets, language.first_index, lines);
  }
  return fmt::format("{} {}", language.comment,
                     fmt::join(lines, fmt::format("\n{} ", language.comment)));
}

}  // namespace

TemplateContext common_context(const Blend& blend, const std::string& function,
                               const Language& language) {
  const Model& first = blend.first();
  const size_t members = blend.network_count();
  const size_t widest = round_up(largest(blend, &NetworkSpec::widest), block_units);
  // A batch call's three panels take up to 96 kB of the stack, unless a layer has over 512 units.
  const size_t panel_rows = widest <= 256 ? 32 : widest <= 512 ? 16 : 8;
  TemplateContext context;
  context.values = {
      {"name", function},
      {"version", version()},
      {"summary", fmt::format("It has {} in {}.", count_of(blend.parameter_count(), "parameter"),
                              members > 1 ? count_of(members, "member")
                                          : count_of(most_layers(blend), "layer"))},
      {"description", description_of(first, language)},
      {"inputs", std::to_string(total_width(first.schema.inputs))},
      {"columns", std::to_string(encoded_width(first.schema.inputs))},
      {"features", std::to_string(largest(blend, &NetworkSpec::inputs))},
      {"outputs", std::to_string(first.network.spec.outputs())},
      {"layers", std::to_string(most_layers(blend))},
      {"widest", std::to_string(widest)},
      {"panel_rows", std::to_string(panel_rows)},
      {"most_lanes", std::to_string(std::max<size_t>(8, panel_rows / 2))},
      {"units", std::to_string(
                    largest(blend, [](const NetworkSpec& spec) { return padded(spec).units(); }))},
      {"submodels", std::to_string(blend.models.size())},
      {"ramp_height", decimal(Ramp::height)},
      {"leaky_slope", decimal(leaky_slope)}};
  context.conditions = {first.is_classifier() ? "classifier" : "regression",
                        first.missing == Missing::mean ? "fills" : "no_fills",
                        first.projection.empty() ? "no_projection" : "projection",
                        first.schema.has_text() ? "words" : "no_words"};
  for (size_t number = 0; number < activation_names.size(); ++number) {
    context.values[activation_names.at(number)] = std::to_string(number);
  }
  context.conditions.insert({transforms_of(first.schema.inputs).empty() ? "" : "log_inputs",
                             transforms_of(first.schema.targets).empty() ? "" : "log_outputs",
                             first.schema.has_transforms() ? "logs" : ""});
  size_t ramps = 0;
  for (const Model& model : blend.models) {
    const Activation activation = model.network.spec.activation();
    ramps += model.ramps.size();
    const bool is_smooth = activation != Activation::relu && activation != Activation::leaky_relu;
    context.conditions.insert({activation_name(activation), is_smooth ? "smooth" : "",
                               ramps > 0 ? "ramps" : "",
                               model.input_scaling.clip > 0 ? "clips" : ""});
  }
  if (ramps > 0 || context.conditions.contains("clips")) {
    context.conditions.insert("softens");
  }
  context.values["ramps"] = std::to_string(ramps);
  return context;
}

std::string fill_template(std::string_view code, const TemplateContext& context) {
  std::string result;
  bool is_kept = true;
  while (!code.empty()) {
    const size_t open = std::min(code.find('@'), code.size());
    result += is_kept ? code.substr(0, open) : "";
    if (open == code.size()) {
      break;
    }
    const std::string_view key = code.substr(open + 1, code.find('@', open + 1) - open - 1);
    code.remove_prefix(open + key.size() + 2);
    if (key.starts_with("if ") || key == "else" || key == "end") {
      is_kept =
          key == "end" || (key == "else" ? !is_kept : context.conditions.contains(key.substr(3)));
      code.remove_prefix(1);
    } else if (is_kept) {
      result += context.values.at(std::string(key));
    }
  }
  return result;
}

}  // namespace mlptrain::exporting
