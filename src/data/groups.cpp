#include "data/groups.hpp"

#include <fmt/format.h>

#include <numeric>
#include <unordered_map>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/classes.hpp"
#include "data/field_index.hpp"
#include "data/permutation.hpp"

namespace mlptrain {
namespace {

// Takes a row's group by its name, which is empty for a missing value, and the row's place.
using VisitGroup = std::function<void(const std::string&, const std::function<std::string()>&)>;

void visit_column(Source& source, ColumnSlice pick, const VisitGroup& visit) {
  pick = {pick.field, pick.columns, 0, true};
  std::vector<double> cells(block_rows(source.fields().size() * source.fields()[pick.field].width));
  std::unordered_map<double, std::string> names;
  size_t row = 0;
  const std::function<std::string()> place = [&] { return source.place(row); };
  while (const size_t rows = source.read({&pick, 1}, {cells.data(), cells.size(), 1})) {
    for (row = 0; row < rows; ++row) {
      if (!std::isnan(cells[row]) && !names.contains(cells[row])) {  // "1" and "1.0" are one.
        const std::string word = source.word(pick.field, cells[row]);
        const std::optional<double> value = label_value(word);
        names[cells[row]] =
            value && std::abs(*value) < 0x1p53 ? fmt::to_string(*value + 0.0) : word;
      }
      visit(std::isnan(cells[row]) ? "" : names[cells[row]], place);
    }
  }
}

void visit_dimension(const Source& source, const Field& field, const std::string& name,
                     const VisitGroup& visit) {
  const auto found = std::ranges::find(field.row_dims, name, &Dimension::name);
  if (found == field.row_dims.end()) {
    throw SettingError(
        "validation.groups",
        fmt::format("{} has no single column {}{}", source.name(), quote(name),
                    field.row_dims.empty() ? "" : ", and its rows run along no such dimension"),
        (field.row_dims.empty() ? "" : "A dimension must be in data.sample_dims too. ") +
            FieldIndex(source).advice(name));
  }
  size_t step = 1;
  std::for_each(found + 1, field.row_dims.end(), [&](const Dimension& dim) { step *= dim.size; });
  for (size_t row = 0; row < field.rows.value_or(0); ++row) {
    visit(std::to_string(row / step % found->size), {});
  }
}

}  // namespace

Groups::Groups(const std::vector<Part>& parts, const Schema& schema, const std::string& name,
               std::span<const size_t> dropped_rows) {
  std::unordered_map<std::string, size_t> numbers;
  size_t row = 0;
  const VisitGroup visit = [&](const std::string& group, const auto& place) {
    if (std::ranges::binary_search(dropped_rows, row++)) {
      return;
    }
    if (group.empty()) {
      throw InputError(place(), fmt::format("the row has no group in {}", quote(name)),
                       "Fill it in, or remove the row.");
    }
    add(numbers.try_emplace(group, numbers.size()).first->second);
  };
  for (const Part& part : parts) {
    const Sources sources(part);
    const Picks picks = locate(schema, sources, true);
    if (const auto found = locate_beside(picks, sources, name)) {
      visit_column(*found->first, found->second, visit);
    } else {
      visit_dimension(*sources.data, sources.data->fields()[picks.inputs[0].field], name, visit);
    }
  }
}

void Groups::add(size_t group) {
  sizes_.resize(std::max(sizes_.size(), group + 1));
  ++sizes_[group];
  if (runs_.empty() || runs_.back().group != group) {
    runs_.push_back({group, 0});
  }
  ++runs_.back().rows;
}

std::vector<size_t> Groups::order(std::optional<std::uint64_t> seed) const {
  const Permutation permutation(count(), Random(seed.value_or(0), Stream::split));
  std::vector<size_t> groups(count());
  for (size_t i = 0; i < count(); ++i) {
    groups[i] = seed ? permutation(i) : count() - 1 - i;
  }
  return groups;
}

std::vector<bool> Groups::hold_out(size_t rows, std::optional<std::uint64_t> seed) const {
  const std::vector<size_t> groups = order(seed);
  std::vector<bool> held(count());
  size_t taken = 0;
  for (size_t i = 0; i + 1 < count() && (i == 0 || 2 * taken + sizes_[groups[i]] < 2 * rows); ++i) {
    held[groups[i]] = true;
    taken += sizes_[groups[i]];
  }
  return held;
}

// In that order, each fold takes groups until it is nearest to its share of the rows that are left.
std::vector<bool> Groups::hold_out_fold(WorkerId fold, std::optional<std::uint64_t> seed,
                                        size_t most_rows) const {
  const std::vector<size_t> groups = order(seed);
  std::vector<bool> held(count());
  size_t rows_left = std::reduce(sizes_.begin(), sizes_.end());
  for (size_t index = 0, i = 0; index <= fold.index; ++index) {
    const size_t folds_left = fold.count - index;
    size_t taken = 0;
    for (; i + folds_left <= count() &&
           (taken == 0 || (2 * taken + sizes_[groups[i]]) * folds_left < 2 * rows_left);
         taken += sizes_[groups[i++]]) {
      held[groups[i]] =
          index == fold.index && (taken == 0 || taken + sizes_[groups[i]] <= most_rows);
    }
    rows_left -= taken;
  }
  return held;
}

}  // namespace mlptrain
