#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/range.hpp"
#include "config/value.hpp"

/// The types that a key can have. Each function ties one to a field, which must outlive the tie.
namespace mlptrain::config {

struct Kind {
  std::string description;  ///< Completes "it must be".
  /// Stores the value, or returns false. Relative paths start from `folder`.
  std::function<bool(const Value& value, const std::filesystem::path& folder)> read;
  /// Nothing while the field is not set.
  std::function<std::optional<Value>()> write;
};

struct Interval {
  double low;
  double high;
  const char* words;
};

Kind whole(size_t& field, size_t least, size_t most);
Kind whole_or_auto(size_t& field, size_t most);
Kind widths(std::vector<size_t>& field, size_t most);
Kind real(double& field, Interval interval);
Kind duration(double& seconds);
Kind byte_count(double& bytes);
Kind operation_count(double& operations);
Kind flag(bool& field);
Kind flag_or_auto(std::optional<bool>& field);
/// With `is_balanced`, the word "balanced" may stand for the list.
Kind weights(std::vector<double>& field, bool* is_balanced = nullptr);
Kind name(std::string& field);
Kind names(std::vector<std::string>& field);
/// The same, but an empty list is a value too.
Kind names_or_none(std::vector<std::string>& field);
/// Numbers are kept as their shortest text.
Kind numbers_or_words(std::vector<std::string>& field);
Kind sizes_by_name(std::map<std::string, double>& field);
Kind names_by_two_names(std::map<std::string, std::map<std::string, std::string>>& field);
Kind path(std::filesystem::path& field);
Kind paths(std::vector<std::filesystem::path>& field);

template <class Enum>
Kind choice(Enum& field, const std::vector<std::pair<std::string, Enum>>& options) {
  using Option = std::pair<std::string, Enum>;
  std::string words;
  for (size_t i = 0; i < options.size(); ++i) {
    words += (i == 0 ? "" : i + 1 < options.size() ? ", " : " or ") + to_toml({options[i].first});
  }
  const auto read = [&field, options](const Value& value, const std::filesystem::path&) {
    const auto* word = value.as<std::string>();
    const auto found =
        word != nullptr ? std::ranges::find(options, *word, &Option::first) : options.end();
    field = found != options.end() ? found->second : field;
    return found != options.end();
  };
  const auto write = [&field, options] {
    const auto found = std::ranges::find(options, field, &Option::second);
    return found != options.end() ? std::optional(Value{found->first}) : std::nullopt;
  };
  return {words, read, write};
}

/// `names` spell the enumeration's values, in their order.
template <class Enum, size_t Count>
Kind choice(Enum& field, const std::array<const char*, Count>& names) {
  std::vector<std::pair<std::string, Enum>> options(Count);
  for (size_t i = 0; i < Count; ++i) {
    options[i] = {names[i], static_cast<Enum>(i)};
  }
  return choice(field, options);
}

}  // namespace mlptrain::config
