#pragma once

#include <fstream>
#include <nlohmann/json.hpp>

#include "config/value.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

/// What the store's JSON files have in common. No other module includes this.
namespace mlptrain {

using Json = nlohmann::ordered_json;

/// Returns `take(json)`, or nothing if there is no such file.
template <class Take>
auto read_json(const std::filesystem::path& path, const char* remedy, const Take& take)
    -> std::optional<decltype(take(Json()))> {
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    return std::nullopt;
  }
  require_file(path);
  try {
    return take(Json::parse(std::ifstream(path)));
  } catch (const Json::exception&) {
    throw InputError(shown(path), "it is damaged, or mlptrain did not write it", remedy);
  }
}

namespace config {

template <class AnyJson>
void to_json(AnyJson& json, const Value& value) {
  const auto write = [&]<class T>(const T& content) {
    if constexpr (!std::is_same_v<T, std::monostate>) {
      json = content;
    }
  };
  std::visit(write, value.content);
}

template <class AnyJson>
void from_json(const AnyJson& json, Value& value) {
  value = json.is_array()            ? Value{json.template get<Value::List>()}
          : json.is_object()         ? Value{json.template get<Value::Table>()}
          : json.is_string()         ? Value{json.template get<std::string>()}
          : json.is_boolean()        ? Value{json.template get<bool>()}
          : json.is_number_integer() ? Value{json.template get<std::int64_t>()}
                                     : Value{json.template get<double>()};
}

}  // namespace config
}  // namespace mlptrain
