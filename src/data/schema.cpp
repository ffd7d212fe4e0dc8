#include "data/schema.hpp"

#include <fmt/format.h>

#include <set>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/field_index.hpp"

namespace mlptrain {
namespace {

Variables choose_named(const Source& source, std::span<const std::string> names, const char* key) {
  const FieldIndex index(source);
  Variables variables;
  for (const std::string& name : names) {
    const std::optional<Pick> pick = index.find(name);
    if (!pick) {
      throw SettingError(key, fmt::format("{} has no {}", source.name(), quote(name)),
                         index.advice(name));
    }
    variables.push_back(index.variable(*pick));
  }
  return variables;
}

// The last column or, of several arrays, the last array.
Variables last_of(const Source& source) {
  const std::vector<Field>& fields = source.fields();
  const size_t width = fields.back().width;
  const Range columns{fields.size() == 1 ? width - 1 : 0, width};
  return {FieldIndex(source).variable({fields.size() - 1, columns, 0})};
}

Variables all_but(const Source& source, const Variables& taken) {
  const std::vector<std::string> taken_columns = column_names(taken);
  const std::set<std::string> is_taken(taken_columns.begin(), taken_columns.end());
  const FieldIndex index(source);
  Variables rest;
  for (const Field& field : source.fields()) {
    index.require_unique(field.name);
    const Variable whole{field.name, field.width};
    std::vector<std::string> columns = column_names({whole});
    std::erase_if(columns, [&](const std::string& name) { return is_taken.contains(name); });
    if (columns.size() == field.width && !field.is_aside) {
      rest.push_back(whole);
    } else if (!field.is_aside) {
      for (const std::string& name : columns) {
        rest.push_back({name, 1});
      }
    }
  }
  return rest;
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

}  // namespace

size_t total_width(const Variables& variables) {
  size_t width = 0;
  for (const Variable& variable : variables) {
    width += variable.width;
  }
  return width;
}

size_t encoded_width(const Variables& variables) {
  size_t width = 0;
  for (const Variable& variable : variables) {
    width += std::max(variable.width, variable.categories.size());
  }
  return width;
}

std::vector<std::string> names_of(const Variables& variables) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    names.push_back(variable.name);
  }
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

Schema choose_schema(const Sources& sources, std::span<const std::string> inputs,
                     std::span<const std::string> targets) {
  const Source& data = *sources.data;
  const bool same_file = !sources.targets;
  Schema schema{.has_header = data.has_header()};
  if (!targets.empty()) {
    schema.targets = choose_named(sources.of_targets(), targets, "data.targets");
  } else {
    schema.targets = same_file ? last_of(data) : all_but(*sources.targets, {});
  }
  schema.inputs = inputs.empty() ? all_but(data, same_file ? schema.targets : Variables{})
                                 : choose_named(data, inputs, "data.inputs");
  if (schema.inputs.empty() || schema.targets.empty()) {
    throw InputError(data.name(),
                     fmt::format("no column is left as an input beside the target {}",
                                 quote_list(names_of(schema.targets))),
                     "Check that a comma, semicolon, tab or spaces separate the columns, or give "
                     "the targets in data.targets_file.");
  }
  refuse_overlap(schema, same_file);
  return schema;
}

}  // namespace mlptrain
