#include "data/field_index.hpp"

#include <fmt/format.h>

#include <charconv>

#include <algorithm>
#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

std::string loose(std::string_view name) {
  name = trim(name);
  std::string text = lower_case(name.substr(name.starts_with('/') ? 1 : 0));
  const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  text.erase(std::unique(text.begin(), text.end(), both_spaces), text.end());
  return text;
}

}  // namespace

std::string element_name(const std::string& array, size_t index) {
  return fmt::format("{}[{}]", array, index);
}

bool same_name(std::string_view one, std::string_view other) {
  return loose(one) == loose(other);
}

size_t count_columns(const Source& source) {
  size_t count = 0;
  for (const Field& field : source.fields()) {
    count += field.is_auxiliary ? 0 : field.width;
  }
  return count;
}

FieldIndex::FieldIndex(const Source& source) : source_(source) {
  for (size_t i = 0; i < source.fields().size(); ++i) {
    by_loose_name_.emplace(loose(source.fields()[i].name), i);
  }
}

std::optional<size_t> FieldIndex::find_field(const std::string& name) const {
  std::vector<size_t> near;
  std::vector<size_t> exact;
  const auto [first, last] = by_loose_name_.equal_range(loose(name));
  for (auto match = first; match != last; ++match) {
    (source_.fields()[match->second].name == name ? exact : near).push_back(match->second);
  }
  const std::vector<size_t>& best = exact.empty() ? near : exact;
  if (best.size() > 1) {
    throw InputError(
        source_.name(),
        fmt::format("columns {} and {} are both named {}", best[0] + 1, best[1] + 1, quote(name)),
        "Rename one of them.");
  }
  return best.empty() ? std::nullopt : std::optional(best.front());
}

void FieldIndex::require_unique(const std::string& name) const {
  static_cast<void>(find_field(name));
}

std::optional<ColumnSlice> FieldIndex::find(const std::string& name) const {
  if (const std::optional<size_t> field = find_field(name)) {
    return ColumnSlice{*field, {0, source_.fields()[*field].width}, 0};
  }
  const size_t bracket = name.rfind('[');
  if (bracket == std::string::npos || !name.ends_with(']')) {
    return std::nullopt;
  }
  const std::optional<size_t> field = find_field(name.substr(0, bracket));
  size_t element = 0;
  const auto [end, error] = std::from_chars(&name[bracket + 1], &name.back(), element);
  if (!field || error != std::errc() || end != &name.back() ||
      element >= source_.fields()[*field].width) {
    return std::nullopt;
  }
  return ColumnSlice{*field, {element, element + 1}, 0};
}

Variable FieldIndex::variable(const ColumnSlice& pick) const {
  const Field& field = source_.fields()[pick.field];
  if (pick.columns.size() == field.width) {
    return {field.name, field.width};
  }
  return {element_name(field.name, pick.columns.begin), 1};
}

std::string FieldIndex::advice(const std::string& name) const {
  if (std::ranges::count(source_.unread(), name) > 0) {
    return "It is there, but of a type that is not read. Store it as numbers.";
  }
  std::vector<std::string> names(source_.fields().size());
  std::ranges::transform(source_.fields(), names.begin(), &Field::name);
  return fmt::format("{}The file has {}.", suggestion(name, names), quote_list(names));
}

}  // namespace mlptrain
