#include "data/orientation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <set>
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/field_index.hpp"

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
  [[nodiscard]] size_t turned_width() const {
    return field().width * field().shape.front() / field().shape.back();
  }
};

// The field that a name, or the name of an element, belongs to.
std::optional<size_t> field_behind(const FieldIndex& index, const std::string& name) {
  std::optional<ColumnSlice> pick = index.find(name);
  pick = pick ? pick : index.find(name.substr(0, name.rfind('[')));
  return pick ? std::optional(pick->field) : std::nullopt;
}

void add_used(Source& source, const std::vector<std::string>& names, bool takes_the_rest,
              std::vector<UsedField>& used) {
  const FieldIndex index(source);
  std::set<size_t> fields;
  for (const std::string& name : names) {
    if (const std::optional<size_t> field = field_behind(index, name)) {
      fields.insert(*field);
    }
  }
  for (size_t field = 0; field < source.fields().size(); ++field) {
    if (fields.contains(field) || (takes_the_rest && !source.fields()[field].is_auxiliary)) {
      used.push_back({&source, field});
    }
  }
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
  const auto is_data = [](const Field& field) { return !field.is_auxiliary; };
  const bool has_one_array =
      std::count_if(source.fields().begin(), source.fields().end(), is_data) == 1;
  for (size_t field = 0; field < source.fields().size(); ++field) {
    const auto named = named_widths.find(field);
    const auto misfit = [&](size_t width) -> size_t {
      return named != named_widths.end()
                 ? (named->second == width ? 0 : 1)
                 : std::find(widths.begin(), widths.end(), width) - widths.begin();
    };
    if (const UsedField array{&source, field}; array.can_transpose()) {
      const size_t as_it_is = misfit(array.field().width);
      const size_t turned = misfit(array.turned_width());
      if (turned < as_it_is || (turned == as_it_is && prefers_columns)) {
        source.transpose(field);
      }
    } else if (const Field& list = array.field();
               list.shape.size() == 1 && !list.is_text && is_data(list)) {
      // Where a sample has several values, a list of just that many can only be one sample.
      const size_t length = list.shape[0];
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

}  // namespace

bool orient_by_shapes(const Sources& sources, const ColumnChoice& choice) {
  std::vector<std::string> names = choice.inputs;
  names.insert(names.end(), choice.targets.begin(), choice.targets.end());
  names.push_back(choice.weights);
  std::vector<UsedField> used;
  add_used(*sources.data, names, choice.inputs.empty(), used);
  if (sources.targets) {
    add_used(*sources.targets, choice.targets, choice.targets.empty(), used);
  }
  const auto lead = std::find_if(used.begin(), used.end(), std::mem_fn(&UsedField::can_transpose));
  if (lead == used.end()) {
    return false;
  }
  const auto suits_all = [&](size_t rows) {
    return std::all_of(used.begin(), used.end(),
                       [&](const UsedField& one) { return one.can_have(rows); });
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
  if (!suits_all(rows) || std::none_of(used.begin(), used.end(), must_turn)) {
    return false;
  }
  for (const UsedField& one : used) {
    if (one.can_transpose() && one.field().shape.back() == rows) {  // Square ones too.
      one.source->transpose(one.index);
    }
  }
  return true;
}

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

}  // namespace mlptrain
