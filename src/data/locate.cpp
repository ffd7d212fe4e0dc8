#include "data/schema.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "data/field_index.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

size_t count_data_fields(const Source& source) {
  return std::ranges::count(source.fields(), false, &Field::is_auxiliary);
}

void fit_indices(Source& source, const Schema& schema) {
  if (source.first_index() == 0 && schema.first_index == 1) {
    throw InputError(source.name(),
                     "its indices count from 0, but those of the training data from 1",
                     "Save both in the same way.");
  }
  // Where only some columns are used, the others do no harm.
  size_t width = total_width(schema.inputs);
  if (schema.inputs[0].name.starts_with("x[")) {
    width = std::max(width, source.fields()[0].width + 1);
  }
  source.set_sparse_width(width,
                          schema.first_index >= 0 ? schema.first_index : source.first_index());
}

// `widths` are those that an array may have if the schema does not name it whole, the likeliest
// first.
void fit_fields(Source& source, const Variables& variables, const std::vector<size_t>& widths,
                bool prefers_columns) {
  const FieldIndex index(source);
  std::map<size_t, size_t> named_widths;
  for (const Variable& variable : variables) {
    const std::optional<ColumnSlice> pick = index.find(variable.name);
    if (pick && same_name(variable.name, source.fields()[pick->field].name)) {
      named_widths[pick->field] = variable.width;
    }
  }
  const bool has_one_array = count_data_fields(source) == 1;
  for (size_t field = 0; field < source.fields().size(); ++field) {
    const auto named = named_widths.find(field);
    const auto misfit = [&](size_t width) -> size_t {
      return named != named_widths.end() ? (named->second == width ? 0 : 1)
                                         : std::ranges::find(widths, width) - widths.begin();
    };
    const Field& array = source.fields()[field];
    if (source.can_transpose(field)) {
      const size_t as_it_is = misfit(array.width);
      const size_t turned = misfit(array.width * array.shape.front() / array.shape.back());
      if (turned < as_it_is || (turned == as_it_is && prefers_columns)) {
        source.transpose(field);
      }
    } else if (array.shape.size() == 1 && !array.is_text && !array.is_auxiliary) {
      // Where a sample has several values, a list of just that many can only be one sample.
      const size_t length = array.shape[0];
      const bool fits = named != named_widths.end()
                            ? named->second == length
                            : has_one_array && widths[0] > 1 && length >= widths[0] &&
                                  misfit(length) < widths.size();
      if (fits) {
        source.take_as_one_sample(field);
      }
    }
  }
}

// Transposes arrays, or pads sparse ones, to the schema's widths.
void orient_for(const Schema& schema, const Sources& sources) {
  const size_t inputs = total_width(schema.inputs);
  const size_t targets = total_width(schema.targets);
  Variables all = schema.inputs;
  all.insert(all.end(), schema.targets.begin(), schema.targets.end());
  if (sources.data->first_index() >= 0) {
    fit_indices(*sources.data, schema);
  }
  fit_fields(*sources.data, all, {inputs, inputs + targets, targets}, schema.by_column);
  if (sources.targets) {
    fit_fields(*sources.targets, schema.targets, {targets}, schema.by_column);
  }
}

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
  const size_t arrays = count_data_fields(source);
  if (arrays > 1 && std::ranges::count_if(fields, fits) == 1) {
    const size_t field = std::ranges::find_if(fields, fits) - fields.begin();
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

[[noreturn]] void report_missing(const Source& source, const Variables& variables,
                                 const char* role) {
  const FieldIndex index(source);
  for (const Variable& variable : variables) {
    const std::optional<ColumnSlice> pick = index.find(variable.name);
    if (!pick) {
      throw InputError(
          source.name(), fmt::format("the {} {} is missing", role, quote(variable.name)),
          index.advice(variable.name) + (variables.size() == 1 && variable.width > 1
                                             ? fmt::format(" Or give just its {}, in order.",
                                                           count_of(variable.width, "column"))
                                             : ""));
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

std::optional<std::pair<Source*, ColumnSlice>> locate_beside(const Picks& picks,
                                                             const Sources& sources,
                                                             const std::string& name) {
  const std::optional<size_t> rows = sources.data->fields()[picks.inputs.front().field].rows;
  for (Source* source : {sources.data.get(), &sources.of_targets()}) {
    const FieldIndex index(*source);
    std::optional<ColumnSlice> pick = index.find(name);
    const std::optional<ColumnSlice> array =
        pick ? pick : index.find(name.substr(0, name.rfind('[')));
    if (array && source->can_transpose(array->field) &&
        (source->fields()[array->field].rows != rows || (pick && pick->columns.size() > 1))) {
      source->transpose(array->field);
      pick = index.find(name);
    }
    if (pick && pick->columns.size() == 1) {
      return std::pair(source, *pick);
    }
  }
  return std::nullopt;
}

}  // namespace mlptrain
