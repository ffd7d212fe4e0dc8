#pragma once

#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

/// Values as bytes, for ranks of one program to send each other. It is no file format. A value is a
/// plain struct, a path, a string or vector, or has a function `members()` that ties its members.
namespace mlptrain {

template <class T>
void append_packed(std::string& bytes, const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    append_packed(bytes, value.native());
  } else if constexpr (requires(T some) { some.members(); }) {
    std::apply([&](const auto&... members) { (append_packed(bytes, members), ...); },
               const_cast<T&>(value).members());
  } else {
    append_packed(bytes, value.size());
    for (const auto& item : value) {
      append_packed(bytes, item);
    }
  }
}

template <class T>
void take_packed(std::string_view& bytes, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof(T));
    bytes.remove_prefix(sizeof(T));
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    std::string text;
    take_packed(bytes, text);
    value = text;
  } else if constexpr (requires { value.members(); }) {
    std::apply([&](auto&... members) { (take_packed(bytes, members), ...); }, value.members());
  } else {
    std::size_t size = 0;
    take_packed(bytes, size);
    value.resize(size);
    for (auto& item : value) {
      take_packed(bytes, item);
    }
  }
}

template <class T>
std::string to_packet(const T& value) {
  std::string bytes;
  append_packed(bytes, value);
  return bytes;
}

template <class T>
T from_packet(std::string_view bytes) {
  T value{};
  take_packed(bytes, value);
  return value;
}

}  // namespace mlptrain
