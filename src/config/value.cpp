#include "config/value.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>

#include "mlptrain/error.hpp"

namespace mlptrain::config {
namespace {

Value convert(const toml::node& node) {
  if (const toml::array* array = node.as_array()) {
    Value::List list;
    std::transform(array->begin(), array->end(), std::back_inserter(list), convert);
    return {list};
  }
  if (const toml::table* table = node.as_table()) {
    Value::Table entries;
    for (const auto& [key, inner] : *table) {
      entries[std::string(key.str())] = convert(inner);
    }
    return {entries};
  }
  Value value;
  node.visit([&]<class Node>(const Node& typed) {
    if constexpr (toml::is_number<Node> || toml::is_boolean<Node> || toml::is_string<Node>) {
      value.content = typed.get();
    }
  });
  return value;
}

void flatten(const toml::table& table, const std::string& prefix, std::vector<Entry>& entries) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (const toml::table* section = node.as_table();
        section != nullptr && std::ranges::count(table_keys, name) == 0) {
      flatten(*section, name + ".", entries);
    } else {
      entries.push_back({name, convert(node), key.source().begin.line});
    }
  }
}

const char* remedy_for(std::string_view description) {
  const auto mentions = [&](const char* word) {
    return description.find(word) != std::string::npos;
  };
  if (mentions("escape") || mentions("hex")) {
    return "Write a path with forward slashes, or in single quotes.";
  }
  if (mentions("redefine")) {
    return "Keep only one of the two.";
  }
  return "Write each setting as key = value, with text in straight \"quotes\", a decimal point in "
         "numbers, and lists in [brackets].";
}

std::string quoted_string(const std::string& text) {
  std::string result = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || code == 0x7F) {
      result += fmt::format("\\u{:04x}", code);
    } else {
      result += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
    }
  }
  return result + '"';
}

}  // namespace

bool Value::operator==(const Value& other) const {
  const auto is_same_number = [](const Value& whole, const Value& real) {
    return whole.as<std::int64_t>() != nullptr && real.as<double>() != nullptr &&
           static_cast<double>(*whole.as<std::int64_t>()) == *real.as<double>();
  };
  return content == other.content || is_same_number(*this, other) || is_same_number(other, *this);
}

std::vector<Entry> parse_document(const std::string& text, const std::string& file) {
  std::vector<Entry> entries;
  try {
    flatten(toml::parse(text), "", entries);
  } catch (const toml::parse_error& error) {
    const toml::source_position at = error.source().begin;
    std::string_view description = error.description();
    description.remove_suffix(description.ends_with('.') ? 1 : 0);
    throw InputError(fmt::format("{}:{}:{}", file, at.line, at.column),
                     fmt::format("this is not valid TOML ({})", description),
                     remedy_for(description));
  }
  std::ranges::stable_sort(entries, {}, &Entry::line);
  return entries;
}

std::optional<Value> parse_value(const std::string& text) {
  try {
    const toml::table table = toml::parse("value = " + text);
    return table.size() == 1 ? std::optional(convert(*table.get("value"))) : std::nullopt;
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::string to_toml(const Value& value) {
  const auto write = []<class T>(const T& content) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "a date";
    } else if constexpr (std::is_same_v<T, std::string>) {
      return quoted_string(content);
    } else if constexpr (std::is_same_v<T, Value::List>) {
      std::vector<std::string> items;
      std::transform(content.begin(), content.end(), std::back_inserter(items), to_toml);
      return fmt::format("[{}]", fmt::join(items, ", "));
    } else if constexpr (std::is_same_v<T, Value::Table>) {
      std::vector<std::string> items;
      items.reserve(content.size());
      for (const auto& [key, inner] : content) {
        items.push_back(fmt::format("{} = {}", toml_key(key), to_toml(inner)));
      }
      return fmt::format("{{{}}}", fmt::join(items, ", "));
    } else {
      return fmt::format("{}", content);
    }
  };
  return std::visit(write, value.content);
}

std::string toml_key(const std::string& name) {
  const auto is_bare = [](unsigned char letter) {
    return letter < 0x80 && (std::isalnum(letter) != 0 || letter == '_' || letter == '-');
  };
  return !name.empty() && std::ranges::all_of(name, is_bare) ? name : quoted_string(name);
}

std::string toml_list(const std::vector<std::string>& texts) {
  Value::List list;
  for (const std::string& text : texts) {
    list.push_back({text});
  }
  return to_toml({list});
}

}  // namespace mlptrain::config
