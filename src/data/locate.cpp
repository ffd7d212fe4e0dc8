#include "data/locate.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "data/field_index.hpp"
#include "data/orientation.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

std::optional<std::vector<ColumnSlice>> by_name(const FieldIndex& index, const Variables& variables,
                                                size_t slot) {
  std::vector<ColumnSlice> picks;
  for (const Variable& variable : variables) {
    std::optional<ColumnSlice> pick = index.find(variable.name);
    if (!pick || pick->columns.size() != variable.width) {
      return std::nullopt;
    }
    pick->slot = std::exchange(slot, slot + variable.width);
    picks.push_back(*pick);
  }
  return picks;
}

// The file has `before` other columns ahead of the wanted ones and `after` behind them, or none.
struct Neighbours {
  size_t before;
  size_t after;
};

std::optional<std::vector<ColumnSlice>> by_shape(const Source& source, size_t width, size_t slot,
                                                 Neighbours others) {
  const std::vector<Field>& fields = source.fields();
  const auto fits = [&](const Field& field) { return field.width == width && !field.is_auxiliary; };
  const size_t arrays = std::count_if(fields.begin(), fields.end(),
                                      [](const Field& field) { return !field.is_auxiliary; });
  if (arrays > 1 && std::count_if(fields.begin(), fields.end(), fits) == 1) {
    const size_t field = std::find_if(fields.begin(), fields.end(), fits) - fields.begin();
    return std::vector<ColumnSlice>{{field, {0, width}, slot}};
  }

  std::vector<ColumnSlice> columns;
  for (size_t field = 0; field < fields.size(); ++field) {
    if (fields[field].width > 1 && !fields[field].is_auxiliary && arrays > 1) {
      return std::nullopt;  // Several arrays have no order that means anything.
    }
    for (size_t i = 0; i < fields[field].width && !fields[field].is_auxiliary; ++i) {
      columns.push_back({field, {i, i + 1}, 0});
    }
  }
  const bool alone = columns.size() == width && others.before == 0;
  if (!alone && columns.size() != others.before + width + others.after) {
    return std::nullopt;
  }
  const std::span wanted = std::span(columns).subspan(alone ? 0 : others.before, width);
  for (ColumnSlice& pick : wanted) {
    pick.slot = slot++;
  }
  return std::vector(wanted.begin(), wanted.end());
}

size_t count_columns(const Source& source) {
  size_t count = 0;
  for (const Field& field : source.fields()) {
    count += field.is_auxiliary ? 0 : field.width;
  }
  return count;
}

[[noreturn]] void report_missing(const Source& source, const Variables& variables,
                                 const char* role) {
  const FieldIndex index(source);
  for (const Variable& variable : variables) {
    const std::optional<ColumnSlice> pick = index.find(variable.name);
    if (!pick) {
      throw InputError(source.name(),
                       fmt::format("the {} {} is missing", role, quote(variable.name)),
                       index.advice(variable.name));
    }
    if (pick->columns.size() != variable.width) {
      throw InputError(source.name(),
                       fmt::format("{} has {}, but the network needs {}", quote(variable.name),
                                   count_of(pick->columns.size(), "column"), variable.width),
                       "Give it the shape of the training data, with one sample per row.");
    }
  }
  throw std::logic_error("no variable is missing");
}

}  // namespace

Picks locate(const Schema& schema, const Sources& sources, bool with_targets) {
  orient_for(schema, sources);
  Picks picks;
  const auto find = [&](const Source& source, const Variables& variables, size_t slot,
                        Neighbours others, const char* role) {
    auto found = by_name(FieldIndex(source), variables, slot);
    if (!found && !(schema.has_header && source.has_header())) {
      found = by_shape(source, total_width(variables), slot, others);
      if (found && !schema.is_in_order && count_columns(source) > total_width(variables)) {
        throw InputError(
            source.name(),
            "it lacks the training data's names, and there the targets were not the last columns",
            "Give its columns those names or, to predict, give only the inputs.");
      }
      picks.by_position = true;
    }
    if (!found) {
      report_missing(source, variables, role);
    }
    return *found;
  };

  const size_t inputs = total_width(schema.inputs);
  picks.inputs = find(*sources.data, schema.inputs, 0, {0, total_width(schema.targets)}, "input");
  if (with_targets) {
    picks.targets = find(sources.of_targets(), schema.targets, inputs,
                         {sources.targets ? 0 : inputs, 0}, "target");
  }
  return picks;
}

}  // namespace mlptrain
