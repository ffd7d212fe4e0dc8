#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/byte_stream.hpp"

namespace mlptrain {

/// The lines of a text file, however they end. UTF-16 arrives as UTF-8, and a byte-order mark is
/// dropped.
class Lines {
 public:
  /// Room for the most columns that a file may have, each at full precision.
  static constexpr size_t longest = 64'000'000;

  /// Throws an `InputError` if the file is not text.
  explicit Lines(ByteStream stream);

  [[nodiscard]] const std::string& name() const { return stream_.name(); }
  /// Of the last line returned, from 1.
  [[nodiscard]] size_t number() const { return number_; }

  /// True for the last lines of a file, and now and then for others.
  [[nodiscard]] bool may_end_soon() const { return text_.size() - start_ < 2048; }

  /// Valid until the next call. Its line end, or a zero, follows it in memory.
  std::optional<std::string_view> next();

 private:
  enum class Encoding { bytes, utf16_little, utf16_big };

  bool refill();
  void append_utf16(std::string_view bytes);

  ByteStream stream_;
  Encoding encoding_ = Encoding::bytes;
  char32_t high_surrogate_ = 0;
  std::string chunk_;
  std::string text_;
  size_t start_ = 0;
  size_t next_return_ = 0;  // Where to look for a carriage return: none lies before it.
  size_t next_feed_ = 0;    // The same for a line feed.
  size_t number_ = 0;
};

/// As UTF-8.
void append_character(std::string& text, char32_t code);

/// The text itself if it is UTF-8. Anything else is taken for Windows-1252.
std::string as_utf8(std::string_view text);

}  // namespace mlptrain
