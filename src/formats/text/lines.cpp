#include "formats/text/lines.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr size_t chunk_bytes = size_t{1} << 18;

bool is_utf8(std::string_view text) {
  int owed = 0;
  for (const char byte : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(byte));
    if ((ones == 1) != (owed > 0) || ones > 4) {
      return false;
    }
    owed = ones == 1 ? owed - 1 : std::max(0, ones - 1);
  }
  return owed == 0;
}

}  // namespace

void append_character(std::string& text, char32_t code) {
  code = code < 0x110000 ? code : U'?';
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const char32_t lead = extra == 0 ? 0 : 0xFF80U >> extra;
  text += static_cast<char>(lead | code >> (6 * extra));
  for (int i = extra - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
  }
}

std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) {
    return std::string(text);
  }
  // Where Windows-1252 differs from the first 256 characters of Unicode.
  constexpr std::u32string_view from_0x80 = U"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  std::string converted;
  for (const char byte : text) {
    const char32_t code = static_cast<unsigned char>(byte);
    append_character(converted, code >= 0x80 && code < 0xA0 ? from_0x80[code - 0x80] : code);
  }
  return converted;
}

Lines::Lines(ByteStream stream) : stream_(std::move(stream)) {
  const std::string_view head = stream_.head();
  const auto zero_at = [&](size_t at) { return head.size() >= 4 && head[at] == '\0'; };
  if (head.starts_with("\xFF\xFE") || (!zero_at(0) && zero_at(1) && !zero_at(2) && zero_at(3))) {
    encoding_ = Encoding::utf16_little;
  } else if (head.starts_with("\xFE\xFF") ||
             (zero_at(0) && !zero_at(1) && zero_at(2) && !zero_at(3))) {
    encoding_ = Encoding::utf16_big;
  }
  refill();
  if (std::string_view(text_).substr(0, head.size()).find('\0') != std::string_view::npos) {
    throw InputError(name(), "this is not a text file", "Check that it is the right file.");
  }
  start_ = text_.starts_with(utf8_mark) ? utf8_mark.size() : 0;
}

std::optional<std::string_view> Lines::next() {
  const auto find = [&](char letter, size_t& from) {
    from = std::min(text_.find(letter, std::max(from, start_)), text_.size());
    return from;
  };
  size_t end = 0;
  do {  // One byte more than the line, to see whether a line feed follows a carriage return.
    end = std::min(find('\r', next_return_), find('\n', next_feed_));
    if (end - start_ > longest) {
      throw InputError(fmt::format("{}:{}", name(), number_ + 1),
                       fmt::format("the line is longer than {}", format_bytes(longest)),
                       "Put one sample on each line.");
    }
  } while (end + 1 >= text_.size() && refill());

  if (start_ == text_.size()) {
    return std::nullopt;
  }
  const std::string_view line = std::string_view(text_).substr(start_, end - start_);
  start_ = std::min(text_.size(), end + (text_[end] == '\r' && text_[end + 1] == '\n' ? 2 : 1));
  ++number_;
  return line;
}

bool Lines::refill() {
  chunk_.resize(chunk_bytes);
  const std::string_view chunk(chunk_.data(), stream_.read(chunk_));
  if (chunk.empty()) {
    return false;
  }
  text_.erase(0, start_);
  next_return_ -= std::min(next_return_, start_);
  next_feed_ -= std::min(next_feed_, start_);
  start_ = 0;
  if (encoding_ == Encoding::bytes) {
    text_ += chunk;
  } else {
    append_utf16(chunk);
  }
  return true;
}

void Lines::append_utf16(std::string_view bytes) {
  const size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto unit = static_cast<char32_t>(static_cast<unsigned char>(bytes[i + high]) << 8 |
                                            static_cast<unsigned char>(bytes[i + 1 - high]));
    if (unit >= 0xD800 && unit < 0xDC00) {
      high_surrogate_ = unit - 0xD800;
    } else if (unit >= 0xDC00 && unit < 0xE000) {
      append_character(text_, 0x10000 + (high_surrogate_ << 10) + (unit - 0xDC00));
    } else {
      append_character(text_, unit);
    }
  }
}

}  // namespace mlptrain
