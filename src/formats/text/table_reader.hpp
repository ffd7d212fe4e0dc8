#pragma once

#include <deque>
#include <set>

#include "formats/text/dialect.hpp"
#include "formats/text/ledger.hpp"
#include "formats/text/table_splitter.hpp"

namespace mlptrain {

/// Finds the table in a text file, and gives its rows as cells, in one pass.
class TableReader {
 public:
  /// No table is looked for further down than this, unless a key gives its line.
  static constexpr size_t longest_preamble = 50'000;

  TableReader(ByteStream stream, const ReadOptions& options);

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  [[nodiscard]] RecordReader& records() { return records_; }
  [[nodiscard]] const RecordReader& records() const { return records_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  /// The first rows, and whatever stands between them, until they are read.
  [[nodiscard]] const std::deque<TextRecord>& ahead() const { return ahead_; }
  void allow_words(size_t column) { splitter_.shape().allow_words(column); }

  /// Goes to the next row and returns its line, or 0 at the end. `take_whole(line)` may take a line
  /// without its being cut, by returning true. Otherwise the row is in `cells()`.
  size_t next(const auto& take_whole) {
    has_cells_ = false;
    while (!has_row_) {
      if (!ahead_.empty()) {
        record_ = std::move(ahead_.front());
        ahead_.pop_front();
      } else if (const std::optional<std::string_view> line = records_.next_line(); !line) {
        return 0;
      } else if (is_steady() && (starts_plainly(*line) || !is_comment(*line)) &&
                 *line != header_text_ && take_whole(*line)) {
        ledger_.add_row(records_.lines().number());
        return records_.lines().number();
      } else {
        records_.complete(*line, record_);
      }
      judge();
    }
    return take_row();
  }
  [[nodiscard]] bool has_cells() const { return has_cells_; }
  /// Empty ones at the end are left out. A blank row has none.
  [[nodiscard]] Cells cells() const { return has_row_ ? Cells() : splitter_.cells(); }

  /// After the last row: warns of the lines that were left out, or throws if they are a table.
  void close(Source& source);

 private:
  Dialect find_table(const ReadOptions& options);
  void inspect_first_row(const TextRecord& first, const TextRecord& second);
  void skip_preamble(const std::vector<TextRecord>& records, const Dialect& dialect);
  [[nodiscard]] bool is_steady() const {
    return blank_lines_.empty() && labelled_.empty() && !ledger_.is_interrupted() && !has_ended_ &&
           !records_.lines().may_end_soon();
  }
  void judge();
  bool repeats_header(LineKind kind);
  [[nodiscard]] bool may_rename() const;
  void accept_row();
  void drop_labelled();
  size_t take_row();
  [[noreturn]] void refuse_width() const;

  RecordReader records_;
  bool has_chosen_lines_;
  bool keeps_blank_rows_;
  Ledger ledger_;
  std::deque<TextRecord> ahead_;
  std::string header_text_;
  size_t first_sum_ = 0;  // of the first row, if it is one or two whole numbers
  size_t first_number_ = 0;
  std::set<std::string> annotations_;  // the lines between the header and the first row
  Dialect dialect_;
  TableSplitter splitter_;
  TextRecord record_;
  bool has_row_ = false;  // `record_` is one. Any blank rows above it come first.
  bool has_cells_ = false;
  std::deque<size_t> blank_lines_;
  // Rows such as totals are held back: they are faulty samples only if more rows follow.
  std::vector<TextRecord> labelled_;
  size_t forced_rows_ = 0;
  size_t other_header_ = 0;  // the line of other names, since the last row
  bool has_ended_ = false;   // The chosen table is over, and another has begun.
};

}  // namespace mlptrain
