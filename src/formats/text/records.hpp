#pragma once

#include <vector>

#include "formats/text/lines.hpp"

namespace mlptrain {

/// One row of a text table. A quoted line break can make it several lines long.
struct TextRecord {
  size_t line = 0;
  std::string text;
};

bool is_comment(std::string_view record);
/// A quick way to know that a line is neither blank nor a comment.
inline bool starts_plainly(std::string_view line) {
  return !line.empty() && line[0] > '%' && line[0] != '/';
}

/// A file's lines that are not blank, as records, with a look at the first ones.
class RecordReader {
 public:
  /// It ends after `last_line`, unless that is 0.
  RecordReader(ByteStream stream, const std::string& encoding, size_t last_line);

  [[nodiscard]] LineReader& lines() { return lines_; }
  [[nodiscard]] const LineReader& lines() const { return lines_; }
  [[nodiscard]] std::string at_line(size_t line) const;

  /// Valid until the next call.
  std::optional<std::string_view> next_line() {
    const std::optional<std::string_view> line = stopped_at_ == 0 ? lines_.next() : std::nullopt;
    return line && starts_plainly(*line) && lines_.number() <= last_line_ ? line
                                                                          : first_usable(line);
  }
  /// Makes the record that starts with that line.
  void complete(std::string_view line, TextRecord& record);
  /// Appends until there are that many records, or that many bytes in four or more. False if the
  /// file has ended.
  bool read_ahead(std::vector<TextRecord>& records, size_t count, size_t bytes);

  /// The line after `last_line` at which reading stopped, or 0.
  [[nodiscard]] size_t stopped_at() const { return stopped_at_; }

 private:
  std::optional<std::string_view> first_usable(std::optional<std::string_view> line);

  LineReader lines_;
  size_t last_line_;
  size_t stopped_at_ = 0;
};

}  // namespace mlptrain
