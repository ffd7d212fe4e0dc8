#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <filesystem>
#include <sstream>

/// Values as bytes, for the ranks of one program to send each other. It is no file format. A struct
/// needs cereal's `serialize` member, unless it is trivially copyable.
namespace mlptrain {

template <class T>
std::string to_packet(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

template <class T>
T from_packet(std::string packet) {
  std::istringstream bytes(std::move(packet));
  T value{};
  cereal::BinaryInputArchive{bytes}(value);
  return value;
}

}  // namespace mlptrain

namespace cereal {

template <class Archive, class T>
requires std::is_aggregate_v<T> && std::is_class_v<T> && std::is_trivially_copyable_v<T>
void serialize(Archive& archive, T& value) {
  archive(binary_data(&value, sizeof(T)));
}

template <class Archive, std::same_as<std::filesystem::path> Path>
std::string save_minimal(const Archive&, const Path& path) {
  return path.native();
}

template <class Archive, std::same_as<std::filesystem::path> Path>
void load_minimal(const Archive&, Path& path, const std::string& text) {
  path = text;
}

}  // namespace cereal
