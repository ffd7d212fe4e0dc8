#include "data/schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include <numeric>
#include <utility>
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/classes.hpp"
#include "data/field_index.hpp"
#include "data/row_keys.hpp"

namespace mlptrain {
namespace {

struct UsedField {
  Source* source;
  size_t index;

  [[nodiscard]] const Field& field() const { return source->fields()[index]; }
  [[nodiscard]] bool can_transpose() const { return source->can_transpose(index); }
  [[nodiscard]] bool can_have(size_t rows) const {
    return field().rows.value_or(rows) == rows || (can_transpose() && field().shape.back() == rows);
  }
};

void add_used(Source& source, const std::vector<std::string>& names, bool takes_the_rest,
              std::vector<UsedField>& used) {
  const FieldIndex index(source);
  std::set<size_t> fields;
  for (const std::string& name : names) {
    std::optional<ColumnSlice> pick = index.find(name);
    pick = pick ? pick : index.find(name.substr(0, name.rfind('[')));  // The element's array.
    if (pick) {
      fields.insert(pick->field);
    }
  }
  for (size_t field = 0; field < source.fields().size(); ++field) {
    if (fields.contains(field) || (takes_the_rest && !source.fields()[field].is_auxiliary)) {
      used.push_back({&source, field});
    }
  }
}

// Arrays may have their samples along the first axis or, as in much MATLAB code, along the last.
// Transposes them until all that are used have the same number of samples, and returns whether any
// was transposed. Throws if the shapes are ambiguous.
bool orient(std::span<const UsedField> used) {
  const auto lead = std::ranges::find_if(used, &UsedField::can_transpose);
  if (lead == used.end()) {
    return false;
  }
  const auto suits_all = [&](size_t rows) {
    return std::ranges::all_of(used, [&](const UsedField& one) { return one.can_have(rows); });
  };
  const size_t first = lead->field().shape.front();
  const size_t last = lead->field().shape.back();
  if (first > 1 && first < last && suits_all(first) && suits_all(last)) {
    throw SettingError(
        "data.samples",
        fmt::format("{} in {} has the shape {}, which could be {} or {}", quote(lead->field().name),
                    lead->source->name(), lead->field().shape, with_commas(first),
                    count_of(last, "sample")),
        R"(Set it to "rows" or "columns".)");
  }
  const size_t rows = suits_all(last) && (first == 1 || !suits_all(first)) ? last : first;
  const auto must_turn = [&](const UsedField& one) {
    return one.field().rows.value_or(rows) != rows;
  };
  if (!suits_all(rows) || std::ranges::none_of(used, must_turn)) {
    return false;
  }
  for (const UsedField& one : used) {
    if (one.can_transpose() && one.field().shape.back() == rows) {  // Square ones too.
      one.source->transpose(one.index);
    }
  }
  return true;
}

bool orient_by_shapes(const Sources& sources, const ColumnChoice& choice) {
  std::vector<std::string> names = choice.inputs;
  names.insert(names.end(), choice.targets.begin(), choice.targets.end());
  std::ranges::copy(choice.others(), std::back_inserter(names));
  std::vector<UsedField> used;
  add_used(*sources.data, names, choice.inputs.empty(), used);
  if (sources.targets) {
    add_used(*sources.targets, choice.targets, choice.targets.empty(), used);
  }
  return orient(used);
}

Variables choose_named(const Source& source, std::span<const std::string> names, const char* key) {
  const FieldIndex index(source);
  Variables variables;
  for (const std::string& name : names) {
    const std::optional<ColumnSlice> pick = index.find(name);
    if (!pick) {
      throw SettingError(key, fmt::format("{} has no {}", source.name(), quote(name)),
                         index.advice(name));
    }
    variables.push_back(index.variable(*pick));
  }
  return variables;
}

// The last column or, of several arrays, the last that is not named as the inputs.
Variables last_of(const Source& source, const Variables& others) {
  std::vector<size_t> data;
  for (size_t field = 0; field < source.fields().size(); ++field) {
    const Field& own = source.fields()[field];
    if (!own.is_auxiliary && std::ranges::count(others, own.name, &Variable::name) == 0) {
      data.push_back(field);
    }
  }
  const auto is_named_as_inputs = [&](size_t field) {
    const std::string& name = source.fields()[field].name;
    return !source.fields()[field].shape.empty() &&
           (same_name(name, "x") || same_name(name, "inputs"));
  };
  std::stable_partition(data.begin(), data.end(), is_named_as_inputs);
  const size_t last = data.empty() ? source.fields().size() - 1 : data.back();
  const size_t width = source.fields()[last].width;
  return {FieldIndex(source).variable({last, {data.size() == 1 ? width - 1 : 0, width}, 0})};
}

Variables all_but(const Source& source, const Variables& taken) {
  const std::vector<std::string> taken_columns = column_names(taken);
  const std::set<std::string> is_taken(taken_columns.begin(), taken_columns.end());
  const FieldIndex index(source);
  Variables rest;
  for (const Field& field : source.fields()) {
    if (field.is_auxiliary) {
      continue;
    }
    index.require_unique(field.name);
    const Variable whole{field.name, field.width};
    std::vector<std::string> columns = column_names({whole});
    std::erase_if(columns, [&](const std::string& name) { return is_taken.contains(name); });
    if (columns.size() == field.width) {
      rest.push_back(whole);
    } else {
      for (const std::string& name : columns) {
        rest.push_back({name, 1});
      }
    }
  }
  return rest;
}

void find_text_inputs(const Source& source, const ColumnChoice& choice, ColumnRoles& chosen) {
  const FieldIndex index(source);
  const Variables forced = choose_named(source, choice.categorical, "data.categorical");
  for (const Variable& variable : std::exchange(chosen.schema.inputs, {})) {
    const Field& field = source.fields()[index.find(variable.name).value_or(ColumnSlice{}).field];
    const bool is_forced = std::ranges::find(forced, variable) != forced.end();
    if (is_forced && variable.width > 1) {
      throw SettingError("data.categorical",
                         fmt::format("{} has several columns", quote(variable.name)),
                         fmt::format("Name them one by one, also in data.inputs, as in {}.",
                                     quote(element_name(variable.name, 0))));
    }
    if (field.is_identifier && !is_forced && !choice.inputs.empty()) {
      throw SettingError(
          "data.inputs",
          fmt::format("{} is text that keeps changing, like an identifier or a date",
                      quote(field.name)),
          "Leave it out or, if it does hold categories, also name it in data.categorical.");
    }
    if (field.is_identifier && !is_forced) {
      chosen.identifiers.push_back(field.name);
      continue;
    }
    if (field.is_text || is_forced) {
      chosen.text_inputs[variable.name] = is_forced ? Classes::limit : Classes::category_limit;
    }
    chosen.schema.inputs.push_back(variable);
  }
}

// It comes before any column is given a name of its own.
void refuse_too_many(const Source& source, bool takes_all) {
  if (takes_all && count_columns(source) > most_columns) {
    throw InputError(source.name(),
                     fmt::format("its arrays have over {} columns", with_commas(most_columns)),
                     "Choose some of them with data.inputs and data.targets.");
  }
}

// Among columns, or within one array. Separate arrays have no order that means anything.
bool are_in_order(const Schema& schema, const Source& source) {
  const FieldIndex index(source);
  std::vector<std::pair<size_t, size_t>> places;
  for (const Variables& side : {schema.inputs, schema.targets}) {
    for (const Variable& variable : side) {
      const ColumnSlice pick = index.find(variable.name).value_or(ColumnSlice{});
      places.emplace_back(source.fields()[pick.field].shape.empty() ? pick.field : 0,
                          pick.columns.begin);
    }
  }
  return std::ranges::is_sorted(places);
}

void refuse_overlap(const Schema& schema, bool same_file) {
  std::set<std::string> seen;
  const auto add = [&](const Variables& variables, const char* key) {
    for (const std::string& name : column_names(variables)) {
      if (!seen.insert(name).second) {
        throw SettingError(key, fmt::format("{} is used twice", quote(name)),
                           "Name each column once, as an input or as a target.");
      }
    }
  };
  add(schema.targets, "data.targets");
  if (!same_file) {
    seen.clear();
  }
  add(schema.inputs, "data.inputs");
}

std::vector<Dimensions> column_dims_of(const Variables& variables, const Source& source) {
  const FieldIndex index(source);
  std::vector<Dimensions> dims;
  for (const Variable& variable : variables) {
    const Field& field = source.fields()[index.find(variable.name).value_or(ColumnSlice{}).field];
    dims.push_back(field.width == variable.width ? field.column_dims : Dimensions());
  }
  return std::ranges::all_of(dims, &Dimensions::empty) ? std::vector<Dimensions>() : dims;
}

}  // namespace

std::vector<std::string> ColumnChoice::others() const {
  std::vector<std::string> names{weights, groups};
  for (const auto& [target, by_input] : derivatives) {
    for (const auto& [input, column] : by_input) {
      names.push_back(column);
    }
  }
  std::erase(names, "");
  return names;
}

bool Schema::has_text() const {
  return std::ranges::any_of(inputs,
                             [](const Variable& input) { return !input.categories.empty(); });
}

size_t total_width(const Variables& variables) {
  return std::transform_reduce(variables.begin(), variables.end(), size_t{0}, std::plus(),
                               std::mem_fn(&Variable::width));
}

size_t encoded_width(const Variables& variables) {
  return std::transform_reduce(variables.begin(), variables.end(), size_t{0}, std::plus(),
                               std::mem_fn(&Variable::encoded_width));
}

std::vector<std::string> names_of(const Variables& variables) {
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &Variable::name);
  return names;
}

std::vector<std::string> column_names(const Variables& variables) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    for (size_t i = 0; i < variable.width; ++i) {
      names.push_back(variable.width == 1 ? variable.name : element_name(variable.name, i));
    }
  }
  return names;
}

Sources::Sources(const Part& part)
    : data(part.data()), targets(part.targets ? part.targets() : nullptr) {}

std::vector<std::string> encoded_names(const Variables& variables) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    for (const std::string& name : column_names({variable})) {
      for (size_t i = 0; i < std::max<size_t>(1, variable.categories.size()); ++i) {
        names.push_back(variable.categories.empty() ? name : name + '=' + variable.categories[i]);
      }
    }
  }
  return names;
}

ColumnRoles choose_columns(const Sources& sources, const ColumnChoice& choice) {
  const Source& data = *sources.data;
  const bool same_file = !sources.targets;
  ColumnRoles chosen{
      {.has_header = data.has_header(), .by_column = orient_by_shapes(sources, choice)}};
  Schema& schema = chosen.schema;
  refuse_too_many(data, choice.inputs.empty());
  refuse_too_many(sources.of_targets(), !same_file && choice.targets.empty());
  const auto others_in = [&](const Source& source) {
    const FieldIndex index(source);
    Variables others;
    for (const std::string& name : choice.others()) {
      if (const std::optional<ColumnSlice> pick = index.find(name)) {
        others.push_back(index.variable(*pick));
      }
    }
    return others;
  };

  if (!choice.targets.empty()) {
    schema.targets = choose_named(sources.of_targets(), choice.targets, "data.targets");
  } else if (same_file) {
    schema.targets = last_of(data, others_in(data));
  } else {
    Variables others = others_in(*sources.targets);
    for (const SharedKey key : shared_keys(sources)) {
      others.push_back({sources.targets->fields()[key.in_targets].name});
    }
    schema.targets = all_but(*sources.targets, others);
  }
  Variables taken = others_in(data);
  if (same_file) {
    taken.insert(taken.end(), schema.targets.begin(), schema.targets.end());
  }
  schema.inputs = choice.inputs.empty() ? all_but(data, taken)
                                        : choose_named(data, choice.inputs, "data.inputs");
  find_text_inputs(data, choice, chosen);
  if (schema.inputs.empty() || schema.targets.empty()) {
    throw InputError(data.name(),
                     fmt::format("no column is left as an input beside the target {}",
                                 quote_list(names_of(schema.targets))),
                     "Check that a comma, semicolon, tab or spaces separate the columns, or give "
                     "the targets in data.targets_file.");
  }
  refuse_overlap(schema, same_file);
  schema.is_in_order = !same_file || are_in_order(schema, data);
  schema.first_index = data.first_index();
  schema.target_dims = column_dims_of(schema.targets, sources.of_targets());
  return chosen;
}

void orient_all(Source& source) {
  std::vector<UsedField> used;
  add_used(source, {}, true, used);
  orient(used);
}

bool has_word_labels(const Schema& schema, const Sources& sources) {
  const Source& source = sources.of_targets();
  const std::optional<ColumnSlice> pick = FieldIndex(source).find(schema.targets.front().name);
  return pick && source.fields()[pick->field].is_text;
}

}  // namespace mlptrain
