#include "config/kinds.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <charconv>
#include <cmath>
#include <map>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "data/classes.hpp"

namespace mlptrain::config {
namespace {

namespace fs = std::filesystem;

std::optional<double> as_real(const Value& value) {
  if (const auto* integer = value.as<std::int64_t>()) {
    return static_cast<double>(*integer);
  }
  const auto* number = value.as<double>();
  return number != nullptr && std::isfinite(*number) ? std::optional(*number) : std::nullopt;
}

// 5e4 is a whole number too.
std::optional<size_t> as_whole(const Value& value, size_t least, size_t most) {
  std::int64_t number = -1;
  if (const auto* integer = value.as<std::int64_t>()) {
    number = *integer;
  } else if (const auto real = as_real(value); real && std::abs(*real) < 0x1p53) {
    number = *real == std::floor(*real) ? static_cast<std::int64_t>(*real) : -1;
  }
  const auto result = static_cast<size_t>(number);
  return number >= 0 && result >= least && result <= most ? std::optional(result) : std::nullopt;
}

std::optional<std::string> as_text(const Value& value) {
  const auto* text = value.as<std::string>();
  const bool usable = text != nullptr && !text->empty() && text->find('\0') == std::string::npos;
  return usable ? std::optional(*text) : std::nullopt;
}

// A path as Windows writes it, as WSL sees it.
std::string from_windows(std::string text, const fs::path& folder) {
  const bool has_drive = text.find(":\\") == 1 || text.find(":/") == 1;
  std::error_code error;
  if ((!has_drive && text.find('\\') == std::string::npos) || fs::exists(folder / text, error)) {
    return text;
  }
  std::replace(text.begin(), text.end(), '\\', '/');
  return has_drive ? "/mnt/" + lower_case(text.substr(0, 1)) + text.substr(2) : text;
}

std::optional<fs::path> as_path(const Value& value, const fs::path& folder) {
  std::optional<std::string> text = as_text(value);
  if (!text) {
    return std::nullopt;
  }
  text = from_windows(*text, folder);
  const fs::path home = environment("HOME");
  const bool from_home = text->starts_with("~/") && !home.empty();
  fs::path result = from_home ? home : folder;
  for (const fs::path& part : fs::path(text->substr(from_home ? 2 : 0))) {
    // After a link, ".." leads somewhere that only the file system knows.
    std::error_code error;
    const bool cancels =
        part == ".." && result.filename() != ".." && !fs::is_symlink(result, error);
    result = cancels ? result.parent_path() : part == "." ? result : result / part;
  }
  return result;
}

// "90s", "1h30m", "2 days", or as SLURM writes it: "1-02:00:00".
std::optional<double> parse_duration(std::string_view text) {
  static const std::map<std::string, double> units{
      {"ms", 1e-3}, {"s", 1},        {"sec", 1},      {"seconds", 1}, {"m", 60},
      {"min", 60},  {"minutes", 60}, {"h", 3600},     {"hour", 3600}, {"hours", 3600},
      {"d", 86400}, {"day", 86400},  {"days", 86400}, {"-", 86400}};
  const bool is_clock = std::count(text.begin(), text.end(), ':') == 2;
  double clock_unit = 3600;
  double seconds = 0;
  for (text = trim(text); !text.empty();) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(end - text.data());
    const std::string unit(trim(text.substr(0, text.find_first_of("0123456789"))));
    text.remove_prefix(std::min(text.size(), text.find_first_of("0123456789")));
    if (error != std::errc() || number < 0 || (unit == "-" && !is_clock)) {
      return std::nullopt;
    }
    if (is_clock && (unit == ":" || unit.empty())) {
      seconds += number * std::exchange(clock_unit, clock_unit / 60);
    } else if (units.contains(unit)) {
      seconds += number * units.at(unit);
    } else {
      return std::nullopt;
    }
  }
  return seconds;
}

// "512MB", "1.5 GiB", or as SLURM writes it: "8G".
std::optional<double> parse_bytes(std::string_view text) {
  static const std::map<std::string, double> units{
      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},     {"tb", 1e12},
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}, {"k", 0x1p10},
      {"m", 0x1p20},   {"g", 0x1p30},   {"t", 0x1p40}};
  text = trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto unit = units.find(lower_case(trim(text.substr(end - text.data()))));
  return error == std::errc() && unit != units.end() ? std::optional(number * unit->second)
                                                     : std::nullopt;
}

template <class Field, class Result>
bool store(Field& field, const std::optional<Result>& result) {
  if (result) {
    field = *result;
  }
  return result.has_value();
}

// One item stands for a list of one.
template <class Item, class Convert>
bool store_list(std::vector<Item>& field, const Value& value, const Convert& convert) {
  const auto* list = value.as<Value::List>();
  std::vector<Item> items;
  for (const Value& item : list != nullptr ? *list : Value::List{value}) {
    if (!store(items.emplace_back(), convert(item))) {
      return false;
    }
  }
  field = std::move(items);
  return true;
}

template <class Item, class Convert>
std::optional<std::map<std::string, Item>> as_table(const Value& value, const Convert& convert) {
  const auto* table = value.as<Value::Table>();
  std::map<std::string, Item> items;
  for (const auto& [name, item] : table != nullptr ? *table : Value::Table()) {
    if (!store(items[name], convert(item))) {
      return std::nullopt;
    }
  }
  return table != nullptr ? std::optional(items) : std::nullopt;
}

Value value_of(size_t number) {
  return {static_cast<std::int64_t>(number)};
}

Value value_of(double number) {
  return {number};
}

Value value_of(const std::string& text) {
  return {text};
}

template <class Item>
Value value_of(const std::vector<Item>& items) {
  Value::List list;
  for (const Item& item : items) {
    list.push_back(value_of(item));
  }
  return {list};
}

template <class Item>
Value value_of(const std::map<std::string, Item>& items) {
  Value::Table table;
  for (const auto& [name, item] : items) {
    table[name] = value_of(item);
  }
  return {table};
}

std::optional<Value> only_if(bool is_set, const Value& value) {
  return is_set ? std::optional(value) : std::nullopt;
}

std::string from_to(size_t least, size_t most) {
  constexpr size_t beyond_any_use = 1'000'000'000'000;
  return most >= beyond_any_use ? fmt::format("of at least {}", least)
                                : fmt::format("from {} to {}", least, with_commas(most));
}

}  // namespace

Kind whole(size_t& field, size_t least, size_t most) {
  return {"a whole number " + from_to(least, most),
          [=, &field](const Value& value, const fs::path&) {
            return store(field, as_whole(value, least, most));
          },
          [=, &field] { return only_if(field >= least, value_of(field)); }};
}

Kind whole_or_auto(size_t& field, size_t most) {
  return {"\"auto\" or a whole number " + from_to(1, most),
          [=, &field](const Value& value, const fs::path&) {
            return store(field, as_text(value) == "auto" ? 0 : as_whole(value, 1, most));
          },
          [&field] { return field == 0 ? value_of("auto") : value_of(field); }};
}

Kind widths(std::vector<size_t>& field, size_t most) {
  return {"a list of whole numbers " + from_to(1, most),
          [=, &field](const Value& value, const fs::path&) {
            return value.as<Value::List>() != nullptr &&
                   store_list(field, value,
                              [&](const Value& item) { return as_whole(item, 1, most); });
          },
          [&field] { return value_of(field); }};
}

Kind real(double& field, Interval interval) {
  return {fmt::format("a number {}", interval.words),
          [=, &field](const Value& value, const fs::path&) {
            const std::optional<double> number = as_real(value);
            return number >= interval.low && number <= interval.high && store(field, number);
          },
          [&field] { return Value{field}; }};
}

Kind duration(double& seconds) {
  return {R"(a time such as "90s", "1h30m" or "02:00:00", or a number of seconds)",
          [&seconds](const Value& value, const fs::path&) {
            const std::optional<std::string> text = as_text(value);
            const std::optional<double> time = text ? parse_duration(*text) : as_real(value);
            return time > 0.0 && time < 1e15 && store(seconds, time);
          },
          [&seconds] { return only_if(seconds > 0, {seconds}); }};
}

Kind byte_count(double& bytes) {
  return {R"(a size of at least 10 kB, such as "512MB" or "8GiB", or a number of bytes)",
          [&bytes](const Value& value, const fs::path&) {
            const std::optional<std::string> text = as_text(value);
            const std::optional<double> size = text ? parse_bytes(*text) : as_real(value);
            return size >= 1e4 && size < 1e18 && store(bytes, size);
          },
          [&bytes] { return only_if(bytes > 0, {bytes}); }};
}

Kind operation_count(double& operations) {
  Kind kind = real(operations, {1e6, 1e20, "from 1e6 to 1e20"});
  kind.write = [&operations] { return only_if(operations > 0, {operations}); };
  return kind;
}

Kind flag(bool& field) {
  return {"true or false",
          [&field](const Value& value, const fs::path&) {
            return value.as<bool>() != nullptr && store(field, std::optional(*value.as<bool>()));
          },
          [&field] { return Value{field}; }};
}

Kind flag_or_auto(std::optional<bool>& field) {
  return {R"("auto", true or false)",
          [&field](const Value& value, const fs::path&) {
            field = value.as<bool>() != nullptr ? std::optional(*value.as<bool>()) : std::nullopt;
            return field || as_text(value) == "auto";
          },
          [&field] { return field ? Value{*field} : value_of("auto"); }};
}

Kind weights(std::vector<double>& field, bool* is_balanced) {
  const auto as_weight = [](const Value& item) {
    return as_real(item) >= 0.0 && as_real(item) <= 1e20 ? as_real(item) : std::nullopt;
  };
  return {fmt::format("{}a list of numbers of at least 0",
                      is_balanced != nullptr ? "\"balanced\" or " : ""),
          [=, &field](const Value& value, const fs::path&) {
            field.clear();
            if (is_balanced != nullptr && (*is_balanced = as_text(value) == "balanced")) {
              return true;
            }
            return value.as<Value::List>() != nullptr && store_list(field, value, as_weight);
          },
          [=, &field] {
            return is_balanced != nullptr && *is_balanced
                       ? value_of("balanced")
                       : only_if(!field.empty(), value_of(field));
          }};
}

Kind name(std::string& field) {
  return {"a name in quotes",
          [&field](const Value& value, const fs::path&) { return store(field, as_text(value)); },
          [&field] { return only_if(!field.empty(), value_of(field)); }};
}

Kind names(std::vector<std::string>& field) {
  return {
      "a name in quotes, or a list of them",
      [&field](const Value& value, const fs::path&) { return store_list(field, value, as_text); },
      [&field] { return only_if(!field.empty(), value_of(field)); }};
}

Kind names_or_none(std::vector<std::string>& field) {
  Kind kind = names(field);
  kind.write = [&field] { return value_of(field); };
  return kind;
}

Kind numbers_or_words(std::vector<std::string>& field) {
  const auto spelled = [](const Value& item) {
    const std::optional<double> number = as_real(item);
    return number ? fmt::to_string(*number) : as_text(item);
  };
  return {"a number or a word in quotes, or a list of them",
          [=, &field](const Value& value, const fs::path&) {
            return store_list(field, value, spelled);
          },
          [&field] {
            Value::List list;
            for (const std::string& text : field) {
              const std::optional<double> number = label_value(text);
              list.push_back(number ? Value{*number} : Value{text});
            }
            return only_if(!field.empty(), {list});
          }};
}

Kind sizes_by_name(std::map<std::string, double>& field) {
  const auto as_size = [](const Value& item) {
    return as_real(item) >= DBL_MIN ? as_real(item) : std::nullopt;
  };
  return {"a table that gives columns a number above 0",
          [=, &field](const Value& value, const fs::path&) {
            return store(field, as_table<double>(value, as_size));
          },
          [&field] { return only_if(!field.empty(), value_of(field)); }};
}

Kind names_by_two_names(std::map<std::string, std::map<std::string, std::string>>& field) {
  const auto as_names = [](const Value& item) { return as_table<std::string>(item, as_text); };
  return {"a table for each target, which gives inputs a column's name in quotes",
          [=, &field](const Value& value, const fs::path&) {
            return store(field, as_table<std::map<std::string, std::string>>(value, as_names));
          },
          [&field] { return only_if(!field.empty(), value_of(field)); }};
}

Kind path(fs::path& field) {
  return {"a path in quotes",
          [&field](const Value& value, const fs::path& folder) {
            return store(field, as_path(value, folder));
          },
          [&field] { return only_if(!field.empty(), value_of(field)); }};
}

Kind paths(std::vector<fs::path>& field) {
  return {
      "a path or pattern in quotes, or a list of them",
      [&field](const Value& value, const fs::path& folder) {
        return store_list(field, value, [&](const Value& item) { return as_path(item, folder); });
      },
      [&field] {
        return only_if(!field.empty(), field.size() == 1 ? value_of(field[0]) : value_of(field));
      }};
}

}  // namespace mlptrain::config
