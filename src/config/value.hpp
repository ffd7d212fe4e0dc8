#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

/// TOML as plain values. No other file sees the parser.
namespace mlptrain::config {

struct Value {
  using List = std::vector<Value>;
  /// The empty alternative stands for what no key takes: a date, or a table in a list.
  std::variant<std::monostate, bool, std::int64_t, double, std::string, List> content;

  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&content);
  }
  /// A whole number equals the same number as a real one, since TOML writes 300.0 as 300.
  bool operator==(const Value& other) const;
  void serialize(auto& archive) { archive(content); }
};

struct Entry {
  std::string key;  ///< With its section, as in "train.steps".
  Value value;
  std::size_t line;
};

/// In the order of the text. Throws an `InputError` with the place of a syntax error.
std::vector<Entry> parse_document(const std::string& text, const std::string& file);
/// What may stand to the right of an equals sign.
std::optional<Value> parse_value(const std::string& text);
std::string to_toml(const Value& value);

/// A list of these texts, as TOML.
std::string toml_list(const std::vector<std::string>& texts);

}  // namespace mlptrain::config
