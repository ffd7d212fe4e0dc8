#include "study/suggest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <set>
#include "base/text.hpp"
#include "config/describe.hpp"
#include "data/classes.hpp"
#include "data/field_index.hpp"
#include "data/row_keys.hpp"
#include "data/row_reader.hpp"
#include "data/schema.hpp"
#include "data/survey.hpp"
#include "dataset/dataset.hpp"
#include "formats/text/lines.hpp"
#include "study/choose_recipe.hpp"
#include "study/column_advice.hpp"

namespace mlptrain {
namespace {

namespace fs = std::filesystem;
using config::toml_list;

// Whole numbers are taken for classes up to here.
constexpr size_t most_numbered_classes = 20;

// What a file's chosen columns hold.
struct Findings {
  Schema schema;
  ColumnChoice choice;
  std::string likely_groups;
  std::vector<std::string> codes;  // for missing values, which no column could hold in earnest
  std::vector<std::string> hints;
  size_t rows = 0;
  size_t classes = 0;  // none for a regression
  size_t all_missing = 0;
  std::vector<std::string> texts;
  std::vector<std::string> left_out;
  bool lists_inputs = false;  // Training would not leave those out by itself.

  [[nodiscard]] Missing missing() const {
    return all_missing == 0           ? Missing::error
           : 10 * all_missing <= rows ? Missing::drop
                                      : Missing::mean;
  }
};

// A column or array whose name says that it is the target. Among columns, "t" may be the time, and
// a "y" that is not the last a coordinate.
std::vector<std::string> named_like_targets(const Source& source) {
  for (const char* name :
       {"y", "target", "targets", "label", "labels", "class", "output", "outputs", "t"}) {
    for (const Field& field : source.fields()) {
      const bool is_time = std::string_view(name) == "t" && field.shape.empty();
      const bool is_coordinate =
          std::string_view(name) == "y" && field.shape.empty() && &field != &source.fields().back();
      if (same_name(field.name, name) && !is_time && !is_coordinate) {
        return {field.name};
      }
    }
  }
  return {};
}

bool is_useless(const FieldSurvey& found) {
  const size_t rows = found.field.rows.value_or(0);
  const bool numbers_rows =
      is_named_as_key(found.field.name) && found.is_whole && found.field.width == 1 &&
      (found.counts_up || found.distinct.size() >= std::min(rows, Classes::category_limit));
  return numbers_rows || found.numbers + found.texts == 0 ||
         (found.field.is_text && found.distinct.size() > Classes::category_limit);
}

// The classes of a single target, or 0 if it looks like a quantity.
size_t count_labels(const Part& part, const Schema& schema, bool are_labels) {
  const Sources sources(part);
  ColumnSlice pick = locate(schema, sources, true).targets.front();
  Source& source = sources.of_targets();
  pick = {pick.field, pick.columns, 0, source.fields()[pick.field].is_text};
  std::vector<double> values(block_rows(source.fields()[pick.field].width));
  std::set<double> labels;
  size_t count = 0;
  while (const size_t rows = source.read({&pick, 1}, {values.data(), values.size(), 1})) {
    for (const double value : std::span(values).first(rows)) {
      if (std::isfinite(value) && labels.insert(value).second && !pick.as_word && !are_labels &&
          (value != std::floor(value) || labels.size() > most_numbered_classes)) {
        return 0;
      }
    }
    count += rows;
  }
  return pick.as_word || are_labels || (labels.size() > 1 && count >= 5 * labels.size())
             ? labels.size()
             : 0;
}

// For a file with text in a column of numbers: the reader has the words for it.
void refuse_as_training_would(const Part& part, const Schema& schema,
                              const TextInputs& text_inputs) {
  Sources sources(part);
  Vocabulary vocabulary = vocabulary_of(schema, text_inputs, has_word_labels(schema, sources));
  RowReader reader({part}, std::move(sources), schema, {.missing = Missing::mean}, &vocabulary);
  while (reader.next().rows > 0) {
  }
}

// A code is only pointed out if it lies among another column's values.
void find_codes(const std::set<const FieldSurvey*>& used, const std::string& file,
                Findings& found) {
  for (const FieldSurvey* one : used) {
    for (const double code : one->extremes.likely_codes()) {
      const auto is_plausible_in = [&](const FieldSurvey* other) {
        return other->least <= code && code <= other->most &&
               std::ranges::count(other->extremes.likely_codes(), code) == 0;
      };
      const std::string text =
          one->field.is_float32 ? fmt::to_string(static_cast<float>(code)) : fmt::to_string(code);
      if (std::ranges::any_of(used, is_plausible_in)) {
        found.hints.push_back(warning_of_code(file, one->field.name, code));
      } else if (std::ranges::count(found.codes, text) == 0) {
        found.codes.push_back(text);
        found.hints.push_back(
            fmt::format("{} holds {}, far from its other values, so it is in data.missing_values.",
                        quote(one->field.name), text));
      }
    }
  }
}

Findings examine_data(const Config::DataSection& data, std::optional<bool> classifies) {
  const Part part = training_parts(data).front();
  const Sources sources(part);
  ColumnChoice choice = data.columns;
  if (choice.derivatives.empty() && choice.inputs.empty() && !sources.targets) {
    choice.derivatives = find_derivative_columns(*sources.data, choice.targets);
  }
  if (choice.targets.empty() && !sources.targets) {
    for (const Field& field : sources.data->fields()) {
      choice.targets.insert(choice.targets.end(), choice.derivatives.count(field.name), field.name);
    }
    choice.targets = choice.targets.empty() ? named_like_targets(*sources.data) : choice.targets;
  }
  const ColumnRoles chosen = choose_columns(sources, choice);
  Findings found{chosen.schema, choice};
  found.left_out = chosen.identifiers;
  const FieldIndex index(*sources.data);
  const std::vector<FieldSurvey> surveys = survey(*sources.data);
  const auto survey_of = [&](const Variable& variable) -> const FieldSurvey& {
    return surveys[index.find(variable.name).value_or(ColumnSlice{}).field];
  };
  found.rows = survey_of(chosen.schema.inputs.front()).field.rows.value_or(0);
  if (found.rows < 2) {
    throw InputError(sources.data->name(), fmt::format("it has {}", count_of(found.rows, "row")),
                     "Give a file with more samples.");
  }

  if (choice.groups.empty()) {
    found.likely_groups = dimension_like_groups(survey_of(chosen.schema.inputs.front()).field);
  }
  Variables& inputs = found.schema.inputs;
  inputs.clear();
  for (const Variable& input : chosen.schema.inputs) {
    const bool leaves = is_useless(survey_of(input)) && chosen.schema.inputs.size() > 1;
    leaves ? found.left_out.push_back(input.name) : inputs.push_back(input);
    found.lists_inputs = found.lists_inputs || leaves;
    if (!leaves && survey_of(input).field.is_text) {
      found.texts.push_back(input.name);
    }
    if (choice.groups.empty() && found.likely_groups.empty() &&
        looks_like_groups(survey_of(input))) {
      found.likely_groups = input.name;
    }
  }
  std::set<const FieldSurvey*> used;
  for (const Variables& side : {inputs, sources.targets ? Variables{} : found.schema.targets}) {
    for (const Variable& variable : side) {
      used.insert(&survey_of(variable));
    }
  }
  const std::vector<FieldSurvey> apart =
      sources.targets ? survey(*sources.targets) : std::vector<FieldSurvey>();
  for (const FieldSurvey& one : apart) {
    used.insert(&one);
  }
  for (const FieldSurvey* one : used) {
    found.all_missing += one->missing;
    if (!one->field.is_text && one->texts > 0) {
      refuse_as_training_would(part, found.schema, chosen.text_inputs);
    }
  }
  find_codes(used, sources.data->name(), found);
  found.classes =
      total_width(found.schema.targets) == 1 && choice.derivatives.empty() && classifies != false
          ? count_labels(part, chosen.schema, classifies.has_value())
          : 0;
  return found;
}

// Unless the user has declared codes, the likely ones are, and the data is examined without them.
Findings examine_without_codes(Config::DataSection& data, std::optional<bool> classifies = {}) {
  Findings found = examine_data(data, classifies);
  if (!data.reading.missing_values.empty() || data.in_memory.data) {
    found.hints.clear();
  } else if (!found.codes.empty()) {
    data.reading.missing_values = found.codes;
    const std::vector<std::string> hints = found.hints;
    found = examine_data(data, classifies);
    found.hints = hints;
  }
  return found;
}

std::string toml_path(const fs::path& path, const fs::path& folder) {
  const fs::path relative = folder.empty() ? path : path.lexically_relative(folder);
  return config::to_toml({as_utf8((*relative.begin() == ".." ? path : relative).string())});
}

std::string data_section(const Config::DataSection& data, const Findings& found,
                         const fs::path& folder) {
  std::vector<std::string> files(data.files.size());
  std::ranges::transform(data.files, files.begin(),
                         [&](const fs::path& file) { return toml_path(file, folder); });
  std::string text = "[data]\n";
  if (!files.empty()) {
    text += fmt::format("file = {}\n",
                        files.size() == 1 ? files[0] : fmt::format("[{}]", fmt::join(files, ", ")));
  }
  if (!data.targets_files.empty()) {
    text += fmt::format("targets_file = {}\n", toml_path(data.targets_files[0], folder));
  }
  const Settings usual = settings_of({});
  for (const auto& [key, value] : settings_of({.data = {.reading = data.reading}})) {
    if (!usual.contains(key) || usual.at(key) != value) {
      text += fmt::format("{} = {}\n", key.substr(key.find('.') + 1), config::to_toml(value));
    }
  }
  text += fmt::format(
      "targets = {}  # {}\n", toml_list(names_of(found.schema.targets)),
      found.lists_inputs ? "what to predict" : "what to predict; the other columns are the inputs");
  if (found.lists_inputs) {
    text += fmt::format("inputs = {}\n", toml_list(names_of(found.schema.inputs)));
  }
  if (!found.left_out.empty()) {
    text += fmt::format("# Left out, as identifiers or empty: {}.\n", quote_list(found.left_out));
  }
  if (!found.texts.empty()) {
    text += fmt::format("# Text, which gets an input for each category: {}.\n",
                        quote_list(found.texts));
  }
  if (found.missing() != Missing::error) {
    const bool are_few = found.missing() == Missing::drop;
    text += fmt::format("missing = \"{}\"  # for the {}; or \"{}\"\n", are_few ? "drop" : "mean",
                        count_of(found.all_missing, "missing value"), are_few ? "mean" : "drop");
  }
  return text;
}

// What the file's columns settle, for the trial fits.
Config config_for(const Config::DataSection& data, const Findings& found) {
  Config config = default_config();
  config.data.builtin = Builtin::none;
  config.data.in_memory = data.in_memory;
  config.data.files = data.files;
  config.data.targets_files = data.targets_files;
  config.data.reading = data.reading;
  config.data.columns = found.choice;
  config.data.columns.inputs =
      found.lists_inputs ? names_of(found.schema.inputs) : std::vector<std::string>();
  config.data.columns.targets = names_of(found.schema.targets);
  config.data.missing = found.missing();
  config.train.loss = found.classes > 0 ? Loss::cross_entropy : Loss::mse;
  return config;
}

std::string toml_table(const std::map<std::string, double>& widths) {
  config::Value::Table table;
  for (const auto& [name, width] : widths) {
    table[name] = {width};
  }
  return config::to_toml({table});
}

std::string log_lines(const ColumnChoice& choice, const LogAdvice& advice) {
  std::string text;
  if (!choice.log.empty()) {
    text += fmt::format(
        "log = {}  # these span decades; the model still takes and gives plain values\n",
        toml_list(choice.log));
  }
  if (!choice.signed_log.empty()) {
    text += fmt::format("signed_log = {}\n", toml_table(choice.signed_log));
  } else if (!advice.signed_log.empty()) {
    text += fmt::format(
        "# These span decades, and reach zero. If their small values matter, down to these sizes:\n"
        "# signed_log = {}\n",
        toml_table(advice.signed_log));
  }
  return text;
}

std::string derivative_sections(const ColumnChoice& choice) {
  std::string text;
  for (const auto& [target, by_input] : choice.derivatives) {
    text +=
        fmt::format("\n[data.derivatives.{}]{}\n", config::toml_key(target),
                    text.empty() ? "  # known slopes, which are fitted too: input = column" : "");
    for (const auto& [input, column] : by_input) {
      text += fmt::format("{} = {}\n", config::toml_key(input), config::to_toml({column}));
    }
  }
  return text;
}

std::string groups_line(const Findings& found) {
  if (!found.choice.groups.empty()) {
    return fmt::format("groups = {}\n", config::to_toml({found.choice.groups}));
  }
  return found.likely_groups.empty()
             ? ""
             : fmt::format("# groups = {}  # if the model is for groups that it has not seen\n",
                           config::to_toml({found.likely_groups}));
}

Setting loss_setting(size_t classes) {
  if (classes == 0) {
    return {"train.loss", R"("mse")",
            R"(or "huber"; if the target is a class, use "cross_entropy")"};
  }
  return {
      "train.loss", R"("cross_entropy")",
      fmt::format(R"(for {}; if the target is a quantity, use "mse")", count_of(classes, "class"))};
}

std::string lines_of(const std::string& section, const Proposal& settings) {
  std::string text;
  for (const auto& [key, value, comment] : settings) {
    if (key.starts_with(section + '.')) {
      text += fmt::format("{} = {}{}{}\n", key.substr(section.size() + 1), value,
                          comment.empty() ? "" : "  # ", comment);
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> settings_for_columns(Config::DataSection data) {
  const Findings found = examine_without_codes(data);
  std::vector settings{"data.targets=" + toml_list(names_of(found.schema.targets)),
                       "train.loss=" + loss_setting(found.classes).value};
  if (found.lists_inputs) {
    settings.push_back("data.inputs=" + toml_list(names_of(found.schema.inputs)));
  }
  if (const auto derivatives =
          value_of(settings_of({.data = {.columns = found.choice}}), "data.derivatives")) {
    settings.push_back("data.derivatives=" + config::to_toml(*derivatives));
  }
  if (!data.reading.missing_values.empty()) {
    settings.push_back("data.missing_values=" + toml_list(data.reading.missing_values));
  }
  if (found.missing() != Missing::error) {
    settings.emplace_back(found.missing() == Missing::drop ? "data.missing=drop"
                                                           : "data.missing=mean");
  }
  return settings;
}

Suggestion suggest_config(Config::DataSection data, const fs::path& folder,
                          const SuggestOptions& options) {
  const Findings found = examine_without_codes(data, options.classifies);
  const size_t inputs = total_width(found.schema.inputs);
  Config config = config_for(data, found);
  const LogAdvice advice = advise_logarithms(config);
  ColumnChoice& choice = config.data.columns;
  choice.log.insert(choice.log.end(), advice.log.begin(), advice.log.end());
  const TrialFits fits(config, found.rows, inputs,
                       found.classes > 0 ? found.classes : total_width(found.schema.targets),
                       options.should_stop);
  ChosenRecipe recipe = choose_recipe(fits, found.rows);
  recipe.settings.insert(recipe.settings.begin(), loss_setting(found.classes));

  std::string text = fmt::format(
      "# For {} of {}. `mlptrain keys` lists all that can be set.\n#\n# {}\n\n",
      count_of(found.rows, "row"), count_of(inputs, "input"), fmt::join(recipe.reasons, "\n# "));
  text += data_section(data, found, folder) + log_lines(choice, advice) +
          lines_of("data", recipe.settings) + derivative_sections(choice);
  for (const char* section : {"validation", "model", "train", "optimizer", "ensemble"}) {
    if (const std::string lines = lines_of(section, recipe.settings); !lines.empty()) {
      text += fmt::format("\n[{}]\n{}", section, lines);
      text += section == std::string_view("validation") ? groups_line(found) : "";
    }
  }
  Suggestion suggestion{std::move(text), found.schema, found.hints};
  if (!found.likely_groups.empty()) {
    suggestion.hints.push_back(fmt::format(
        "{} looks like a group. If the model is for new ones, a random split flatters it: set "
        "validation.groups.",
        quote(found.likely_groups)));
  }
  return suggestion;
}

}  // namespace mlptrain
