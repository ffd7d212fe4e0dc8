#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace mlptrain {

/// A running CRC-32. It detects damage and change, not forgery.
class Checksum {
 public:
  template <class T>
  void add(std::span<T> values) {
    add_bytes(std::as_bytes(values));
  }
  void add(std::string_view text) { add(std::span(text)); }

  [[nodiscard]] std::uint32_t value() const { return value_; }

 private:
  void add_bytes(std::span<const std::byte> bytes);

  std::uint32_t value_ = 0;
};

}  // namespace mlptrain
