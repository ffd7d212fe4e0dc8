#pragma once

#include "data/source.hpp"
#include "formats/text/records.hpp"

namespace mlptrain {

/// Keeps account of the lines that a table does not use, so that none with numbers goes unnoticed.
class Ledger {
 public:
  void set_header(size_t line) { use_.header = line; }
  void add_row(size_t line) {
    if (rows_++ == 0 || is_interrupted_) {
      resume(line);
    }
    use_.rows.end = line + 1;
  }

  /// For a comment, or for a part of a header that comes again.
  void skip_quietly(size_t line);
  void skip(const TextRecord& record);
  /// For one that is as wide as a row.
  void skip_with_warning(const TextRecord& record);
  /// The text since the last row leads up to the same header, as where two logs were joined.
  void excuse() { pending_.clear(); }

  /// Whether lines other than comments were skipped since the last row.
  [[nodiscard]] bool is_interrupted() const { return is_interrupted_; }
  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] const LineUse& use() const { return use_; }

  /// At the end of the file. Unless the user `has_chosen` the lines, it throws if the skipped
  /// numbers make a table with a quarter as many rows.
  void close(Source& source, bool has_chosen) const;
  /// Throws for another table, which starts on this line.
  [[noreturn]] void refuse_other(const std::string& file, size_t line) const;

 private:
  void resume(size_t line);

  LineUse use_;
  size_t rows_ = 0;
  bool is_interrupted_ = false;
  std::vector<Range> pending_;  // text since the last row
  std::vector<Range> strays_;   // text between rows
  std::vector<Range> numeric_;
  std::vector<TextRecord> counts_;  // whole numbers above the table, which may be its size
  Range stretch_;                   // the last lines of numbers in a row
  Range longest_;
};

}  // namespace mlptrain
