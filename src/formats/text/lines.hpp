#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/source.hpp"
#include "formats/byte_stream.hpp"
#include "formats/text/encoding.hpp"

namespace mlptrain {

/// The lines of a text file, however they end. The file has one encoding: the given one, else
/// that of its byte-order mark, else UTF-8 if it is valid as that, else Windows-1252. A pipe cannot
/// be read twice, so validity is judged on the first chunk that is not all ASCII.
class LineReader {
 public:
  /// Room for the most columns that a file may have, each at full precision.
  static constexpr size_t longest = 64'000'000;

  /// Throws an `InputError` if the file is not text.
  explicit LineReader(ByteStream stream, const std::string& encoding = "auto");

  [[nodiscard]] const std::string& name() const { return stream_.name(); }
  /// Of the last line returned, from 1.
  [[nodiscard]] size_t number() const { return number_; }

  /// True for the last lines of a file, and now and then for others.
  [[nodiscard]] bool may_end_soon() const { return text_.size() - start_ < 2048; }

  /// Valid until the next call. Its line end, or a zero, follows it in memory.
  std::optional<std::string_view> next();

  /// Part of a line as UTF-8. Only UTF-16 and a given encoding are converted in bulk: in the
  /// others, numbers and separators are ASCII, so only the names and words that are kept need it.
  [[nodiscard]] std::string decode(std::string_view part) const;

  /// Notes the first line on which a name or a word has bytes that `decode` turns into '?'.
  void check_encoding(std::string_view part, size_t line);
  /// Gives the source one warning if there was such a line, or if Windows-1252 was a guess. It
  /// comes after the last line.
  void warn_of_encoding(Source& source);

 private:
  bool refill();

  ByteStream stream_;
  std::optional<Decoder> bulk_;
  std::string bulk_encoding_;
  bool has_warned_ = false;
  std::string_view encoding_;
  std::optional<Decoder> decoder_;  // None while all has been ASCII.
  size_t carried_ = 0;              // The bytes of a cut character, at the start of `chunk_`.
  std::string chunk_;
  std::string text_;
  size_t start_ = 0;
  size_t next_return_ = 0;  // Where to look for a carriage return: none lies before it.
  size_t next_feed_ = 0;    // The same for a line feed.
  size_t number_ = 0;
  size_t invalid_line_ = 0;
};

}  // namespace mlptrain
