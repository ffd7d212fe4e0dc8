#include "export/source.hpp"

#include <fmt/ranges.h>
#include <cmath>
#include "base/text.hpp"
#include "export/tables.hpp"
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

template <class Number>
std::string shortest_decimal(Number value) {
  const std::string text = fmt::format("{}", std::isnormal(value) ? value : 0);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

TemplateContext common_context(const Model& model, const std::string& function,
                               const Language& language) {
  const NetworkSpec& spec = model.network.spec;
  const size_t members = model.member_count();
  TemplateContext context;
  context.values = {{"name", function},
                    {"version", version()},
                    {"summary", fmt::format("It has {} in {}.",
                                            count_of(members * spec.parameter_count(), "parameter"),
                                            members > 1 ? count_of(members, "member")
                                                        : count_of(spec.layers().size(), "layer"))},
                    {"description", description_of(model, language)},
                    {"inputs", std::to_string(total_width(model.schema.inputs))},
                    {"columns", std::to_string(encoded_width(model.schema.inputs))},
                    {"features", std::to_string(spec.inputs())},
                    {"outputs", std::to_string(spec.outputs())},
                    {"layers", std::to_string(spec.layers().size())},
                    {"widest", std::to_string(spec.widest())},
                    {"units", std::to_string(spec.units())},
                    {"parameter_count", std::to_string(spec.parameter_count())},
                    {"members", std::to_string(members)},
                    {"leaky_slope", decimal(leaky_slope)}};
  context.conditions = {activation_name(spec.activation()),
                        model.is_classifier() ? "classifier" : "regression",
                        model.missing == Missing::mean ? "fills" : "no_fills",
                        model.projection.empty() ? "no_projection" : "projection",
                        model.schema.has_text() ? "words" : "no_words"};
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

std::string decimal(float value) {
  return shortest_decimal(value);
}

std::string decimal(double value) {
  return shortest_decimal(value);
}

std::vector<std::string> wrapped(std::span<const std::string> items) {
  constexpr size_t longest = 90;
  std::vector<std::string> lines;
  for (const std::string& item : items) {
    if (lines.empty() || lines.back().size() + 2 + item.size() > longest) {
      lines.push_back(item);
    } else {
      lines.back() += ", " + item;
    }
  }
  return lines;
}

}  // namespace mlptrain::exporting
