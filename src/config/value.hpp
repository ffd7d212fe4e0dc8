#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

/// TOML as plain values. No other file sees the parser.
namespace mlptrain::config {

struct Value {
  using List = std::vector<Value>;
  using Table = std::map<std::string, Value>;
  /// The empty alternative stands for a date, which no key takes.
  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Table> content;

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

/// The keys whose value is a table, with names of the user's in it. Any other table is a section.
inline constexpr std::array table_keys{"data.derivatives", "data.signed_log"};

/// In the order of the text. Throws an `InputError` with the place of a syntax error.
std::vector<Entry> parse_document(const std::string& text, const std::string& file);
/// What may stand to the right of an equals sign.
std::optional<Value> parse_value(const std::string& text);
std::string to_toml(const Value& value);

/// In quotes, if it needs them.
std::string toml_key(const std::string& name);
/// A list of these texts, as TOML.
std::string toml_list(const std::vector<std::string>& texts);

}  // namespace mlptrain::config
