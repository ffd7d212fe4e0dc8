#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace mlptrain {

/// Converts text to UTF-8 with iconv. What is invalid in its encoding becomes '?'.
class Decoder {
 public:
  /// `encoding` is iconv's name for it.
  explicit Decoder(std::string_view encoding);

  /// Appends to `text`. Returns how many bytes were left at the end, as part of a character.
  std::size_t append(std::string_view bytes, std::string& text) const;
  std::string operator()(std::string_view bytes) const;
  /// Whether any bytes so far were invalid.
  [[nodiscard]] bool has_replaced() const { return has_replaced_; }

 private:
  std::shared_ptr<void> iconv_;
  std::size_t unit_bytes_ = 1;
  mutable bool has_replaced_ = false;
};

bool is_known_encoding(const std::string& name);

bool is_ascii(std::string_view bytes);

/// Of text without a byte-order mark: UTF-8 if it is valid as that, and else Windows-1252.
std::string_view unmarked_encoding(std::string_view bytes);

/// Decodes by that rule a string that comes from no text file, such as a path or an HDF5 string.
std::string as_utf8(std::string_view bytes);

/// The same as little-endian UTF-16.
std::string as_utf16(std::string_view bytes);

}  // namespace mlptrain
