#include "data/row_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "data/classes.hpp"
#include "data/field_index.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

std::string spell_key(const Source& source, const ColumnSlice& pick, double cell) {
  return pick.as_word ? source.word(pick.field, cell) : fmt::format("{}", cell);
}

}  // namespace

bool is_named_as_key(const std::string& name) {
  const std::string lower = lower_case(name);
  return lower == "id" || lower == "index" || lower == "no" || lower == "row" || lower == "#" ||
         lower.ends_with("_id") || lower.ends_with(" id") || name.ends_with("Id");
}

std::vector<SharedKey> shared_keys(const Sources& sources) {
  if (!sources.targets) {
    return {};
  }
  const std::vector<Field>& data = sources.data->fields();
  const std::vector<Field>& targets = sources.targets->fields();
  const bool are_tables = sources.data->has_header() && sources.targets->has_header();
  const size_t first = are_tables && targets[0].is_auxiliary ? 1 : 0;
  std::vector<SharedKey> keys;
  // The index of pandas or R, which has no name to go by.
  if (first == 1 && data[0].is_auxiliary) {
    keys.push_back({0, 0});
  }

  const FieldIndex index(*sources.data);
  const auto is_shared = [&](const Field& field) { return index.find(field.name).has_value(); };
  for (size_t i = first; i < targets.size() && targets.size() > first + 1; ++i) {
    const Field& field = targets[i];
    // Where all names are shared, the targets are the inputs' next state. "0" is a name of pandas.
    const bool leads =
        are_tables && i == first && field.name != "0" &&
        (field.is_text || !std::all_of(targets.begin() + first, targets.end(), is_shared));
    const std::optional<ColumnSlice> pick =
        leads || is_named_as_key(field.name) ? index.find(field.name) : std::nullopt;
    if (pick && field.width == 1 && data[pick->field].width == 1) {
      keys.push_back({pick->field, i});
    }
  }
  return keys;
}

KeyCheck::KeyCheck(const Sources& sources, std::vector<ColumnSlice>& data_picks,
                   std::vector<ColumnSlice>& target_picks, size_t width)
    : width_(width) {
  const auto is_as_long = [](const Source& source, const std::vector<ColumnSlice>& picks,
                             size_t field) {
    return source.fields()[field].rows == source.fields()[picks.front().field].rows;
  };
  const auto add = [&](const Source& source, std::vector<ColumnSlice>& picks, size_t field) {
    const auto there = std::ranges::find(picks, field, &ColumnSlice::field);
    const bool is_text = source.fields()[field].is_text;
    return there != picks.end() ? *there
                                : picks.emplace_back(ColumnSlice{field, {0, 1}, width_++, is_text});
  };
  for (const auto [in_data, in_targets] : shared_keys(sources)) {
    if (std::ranges::count(target_picks, in_targets, &ColumnSlice::field) == 0 &&
        is_as_long(*sources.data, data_picks, in_data) &&
        is_as_long(*sources.targets, target_picks, in_targets)) {
      pairs_.push_back({add(*sources.data, data_picks, in_data),
                        add(*sources.targets, target_picks, in_targets)});
    }
  }
}

Block KeyCheck::widen(Block block) {
  if (empty()) {
    return block;
  }
  values_.resize(block.rows * width_);
  return {values_.data(), block.rows, width_};
}

void KeyCheck::check_and_narrow(const Sources& sources, Block block) {
  for (size_t row = 0; !empty() && row < block.rows; ++row) {
    const double* values = &values_[row * width_];
    for (const auto& [in_data, in_targets] : pairs_) {
      const double one = values[in_data.slot];
      const double other = values[in_targets.slot];
      if (!std::isfinite(one) || !std::isfinite(other) ||
          (one == other && !in_data.as_word && !in_targets.as_word)) {
        continue;
      }
      const std::string wanted = spell_key(*sources.data, in_data, one);
      const std::string found = spell_key(*sources.targets, in_targets, other);
      if (found != wanted && (!label_value(found) || label_value(found) != label_value(wanted))) {
        const Field& field = sources.targets->fields()[in_targets.field];
        throw InputError(sources.targets->place(row),
                         fmt::format("{} is {} here, but {} in the same row of the inputs ({})",
                                     field.is_auxiliary ? "the index" : quote(field.name),
                                     quote(found), quote(wanted), sources.data->place(row)),
                         "Put the rows of both files in the same order. If they do belong together "
                         "as they are, remove that column from the targets file.");
      }
    }
    std::copy_n(values, block.width, block.row(row));
  }
}

}  // namespace mlptrain
