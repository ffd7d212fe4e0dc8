#include <fmt/format.h>

#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <utility>
#include "base/text.hpp"
#include "formats/readers.hpp"
#include "formats/text/cells.hpp"
#include "formats/text/dialect.hpp"
#include "formats/text/fast_line_parser.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// How much of a file its dialect is judged by.
constexpr size_t examined_records = 200;
constexpr size_t examined_bytes = size_t{1} << 20;
constexpr size_t fewest_examined_records = 4;

// A quote that stays open for longer was never meant to be one.
constexpr size_t most_lines_in_cell = 100;

// An index and an empty cell may come before the label.
constexpr size_t labelled_columns = 3;
// Several such rows may follow one another, and a footnote after them.
constexpr size_t closing_rows = 5;

bool names_totals(std::string_view cell) {
  constexpr std::array<std::string_view, 14> labels{
      "total", "totals", "grand total", "subtotal",       "sum",        "mean",   "average",
      "avg",   "summe",  "gesamt",      "gesamtergebnis", "mittelwert", "totale", "totaal"};
  if (cell.empty() || cell.front() < 'A') {  // Most cells are numbers.
    return false;
  }
  const std::string word = lower_case(trim(cell.substr(0, cell.find_first_of(":("))));
  return std::ranges::find(labels, word) != labels.end();
}

// Notices the totals or averages that close a spreadsheet's table: by a label such as "Total", or
// because the last row is the sum of the others.
class TotalsDetector {
 public:
  struct Finding {
    size_t line;
    std::string sign;  // Such as "is labelled 'Total'".
  };

  // Must be called for at least the first and the last rows. `row` counts from 0.
  void see_cells(std::span<const std::string_view> cells, size_t row, size_t line) {
    for (const std::string_view cell : cells.first(std::min(cells.size(), labelled_columns))) {
      if (names_totals(cell)) {
        labels_.try_emplace(std::string(cell), Label{row, line});
      }
    }
  }

  // For all rows. `line` is that of the block's last.
  void see_values(Block block, size_t line) {
    sums_.resize(block.width);
    for (size_t row = 0; row < block.rows; ++row) {
      const double* values = block.row(row);
      for (size_t i = 0; i < block.width; ++i) {
        sums_[i] += std::isnan(values[i]) ? 0 : values[i];
      }
    }
    last_row_.assign(block.row(block.rows - 1), block.row(block.rows));
    last_line_ = line;
    rows_ += block.rows;
  }

  [[nodiscard]] size_t rows() const { return rows_; }

  // Once all rows have been seen.
  [[nodiscard]] std::optional<Finding> finding(std::span<const ColumnSlice> picks) const {
    std::optional<Finding> first;
    for (const auto& [text, label] : labels_) {
      // A word that came earlier too is a category, as "average" is beside "good".
      const bool closes = label.row + closing_rows >= rows_ && 2 * label.row > rows_;
      if (closes && (!first || label.line < first->line)) {
        first = {label.line, "is labelled " + quote(text)};
      }
    }
    if (!first && last_row_is_sum(picks)) {
      first = {last_line_, "holds the sums of the rows above it"};
    }
    return first;
  }

 private:
  struct Label {
    size_t row;
    size_t line;
  };

  [[nodiscard]] bool last_row_is_sum(std::span<const ColumnSlice> picks) const {
    constexpr size_t fewest_rows = 6;  // Among fewer, it happens by chance.
    constexpr double rounding = 1e-3;  // A sheet exports its numbers as it shows them.
    if (rows_ < fewest_rows) {
      return false;
    }
    size_t columns = 0;
    size_t summed = 0;
    for (const ColumnSlice& pick : picks) {
      if (const double last = last_row_[pick.slot]; !pick.as_word && std::isfinite(last)) {
        ++columns;
        summed += std::abs(sums_[pick.slot] - 2 * last) < rounding * std::abs(last) ? 1 : 0;
      }
    }
    return 2 * summed > columns;
  }

  std::map<std::string, Label> labels_;  // where each came first
  std::vector<double> sums_;
  std::vector<double> last_row_;
  size_t last_line_ = 0;
  size_t rows_ = 0;
};

class DelimitedSource final : public Source {
 public:
  DelimitedSource(ByteStream stream, const ReadOptions& options)
      : Source(stream.name()),
        lines_(std::move(stream)),
        ahead_(read_ahead()),
        dialect_(sniff_dialect(ahead_, options)),
        next_ahead_(dialect_.first_row),
        splitter_(dialect_.delimiter),
        numbers_(dialect_.delimiter == ';', options.decimal),
        keeps_blank_rows_(options.keeps_blank_rows) {
    fields_ = dialect_.fields;
    for (Field& field : fields_) {
      lines_.check_encoding(field.name, dialect_.layout_line);
      field.name = lines_.decode(field.name);
    }
    if (fields_.empty()) {
      throw InputError(name_, "it holds no table", "Give a file with one sample on each line.");
    }
    if (dialect_.may_have_header) {
      throw InputError(at_line(dialect_.layout_line),
                       "this row could be data, or a header of numbers",
                       "Set data.header to true or false.");
    }
    if (fields_.size() > most_columns) {
      throw InputError(at_line(dialect_.layout_line),
                       fmt::format("there are over {} columns", with_commas(most_columns)),
                       "Put one sample on each line.");
    }
  }

  [[nodiscard]] std::string format() const override { return "delimited text"; }
  [[nodiscard]] bool has_header() const override { return dialect_.has_header; }
  [[nodiscard]] std::string place(size_t row) const override { return at_line(block_lines_[row]); }
  [[nodiscard]] std::string word(size_t, double cell) const override {
    return lines_.decode(words_.at(cell));
  }

  size_t read(std::span<const ColumnSlice> picks, Block block) override {
    if (block_lines_.empty()) {
      settle_decimal_mark(picks);
      plain_ = FastLineParser(dialect_.delimiter, fields_, picks);
    }
    block_lines_.clear();
    first_text_.reset();
    first_gap_.reset();
    while (block_lines_.size() < block.rows) {
      const size_t known_words = words_.all().size();
      const std::optional<size_t> line = read_row(picks, block.row(block_lines_.size()));
      if (!line) {
        break;
      }
      block_lines_.push_back(*line);
      for (const std::string& word : std::span(words_.all()).subspan(known_words)) {
        lines_.check_encoding(word, *line);
      }
    }
    if (block_lines_.empty()) {
      lines_.warn_of_encoding(*this);
    }
    watch_for_totals(picks, {block.values, block_lines_.size(), block.width});
    return block_lines_.size();
  }

 private:
  void watch_for_totals(std::span<const ColumnSlice> picks, Block block) {
    if (block.rows > 0) {
      totals_.see_values(block, block_lines_.back());
    } else if (const auto found = std::exchange(totals_, {}).finding(picks)) {
      warn(at_line(found->line),
           fmt::format("this row {}, but is read as a sample. If it sums up the table, remove it.",
                       lines_.decode(found->sign)));
    }
  }

  [[nodiscard]] std::string at_line(size_t line) const { return fmt::format("{}:{}", name_, line); }

  std::vector<TextRecord> read_ahead() {
    std::vector<TextRecord> records;
    size_t bytes = 0;
    while (records.size() < examined_records &&
           (bytes < examined_bytes || records.size() < fewest_examined_records)) {
      const std::optional<std::string_view> line = next_line();
      if (!line) {
        break;
      }
      complete_record(*line);
      bytes += record_.text.size();
      records.push_back(record_);
    }
    return records;
  }

  // A later "0,5" tells what an earlier "1,234" means.
  void settle_decimal_mark(std::span<const ColumnSlice> picks) {
    CellSplitter splitter(dialect_.delimiter);
    for (const TextRecord& record : std::span(ahead_).subspan(next_ahead_)) {
      const std::vector<std::string_view>& cells = splitter.split(record.text);
      for (const ColumnSlice& pick : picks) {
        if (pick.field < cells.size() && !pick.as_word && !is_comment(record.text)) {
          numbers_(cells[pick.field]);
        }
      }
    }
  }

  // Fills the next row and returns its line, or nothing at the end of the file.
  std::optional<size_t> read_row(std::span<const ColumnSlice> picks, double* row) {
    while (!pending_) {
      if (next_ahead_ < ahead_.size()) {
        record_ = std::move(ahead_[next_ahead_++]);
      } else {
        const std::optional<std::string_view> line = next_line();
        if (!line) {
          return std::nullopt;
        }
        if (blank_lines_.empty() && !is_comment(*line) && !lines_.may_end_soon() &&
            plain_.read(*line, numbers_.mark(), words_, row)) {
          return lines_.number();
        }
        complete_record(*line);
      }
      split_record();
    }
    if (blank_lines_.empty()) {
      read_cells(*std::exchange(pending_, std::nullopt), picks, row);
      return record_.line;
    }
    for (const ColumnSlice& pick : picks) {
      row[pick.slot] = NAN;
    }
    first_gap_ = first_gap_.value_or("");
    const size_t line = blank_lines_.front();
    blank_lines_.pop_front();
    return line;
  }

  // Makes `record_` pending, unless it is blank or a comment.
  void split_record() {
    const std::vector<std::string_view>& cells = splitter_.split(record_.text);
    // pandas writes a missing value that is alone in its row as "".
    const bool is_blank = cells.empty() && (fields_.size() > 1 || trim(record_.text) != "\"\"");
    if (is_blank && keeps_blank_rows_) {
      blank_lines_.push_back(record_.line);
    } else if (!is_blank && !is_comment_row(cells.size())) {
      pending_ = cells;
    }
  }

  void read_cells(std::span<const std::string_view> cells, std::span<const ColumnSlice> picks,
                  double* row) {
    check_width(cells.size());
    totals_.see_cells(cells, totals_.rows() + block_lines_.size(), record_.line);
    for (const ColumnSlice& pick : picks) {
      const std::string_view cell = pick.field < cells.size() ? cells[pick.field] : "";
      const std::optional<double> value =
          pick.as_word ? words_.index_of(cell, fields_[pick.field].na_is_word) : numbers_(cell);
      const bool is_gap = value ? std::isnan(*value) : is_missing(cell);
      row[pick.slot] = is_gap ? NAN : value.value_or(INFINITY);
      if (std::optional<std::string>& first = is_gap ? first_gap_ : first_text_;
          !first && (is_gap || !value)) {
        first = lines_.decode(cell);
      }
    }
  }

  // Skips blank lines.
  std::optional<std::string_view> next_line() {
    std::optional<std::string_view> line = lines_.next();
    while (line && (trim(*line).empty() || *line == "\x1A")) {  // DOS ends a file with Ctrl-Z.
      line = lines_.next();
    }
    return line;
  }

  // Makes the record that starts with this line.
  void complete_record(std::optional<std::string_view> line) {
    record_.line = lines_.number();
    record_.text = *line;
    for (bool open = ends_in_quotes(*line, false) && !is_comment(*line); open;
         open = ends_in_quotes(*line, true)) {
      line = lines_.next();
      if (!line || lines_.number() > record_.line + most_lines_in_cell ||
          record_.text.size() > LineReader::longest) {
        throw InputError(at_line(record_.line), "a quote opens here and is never closed",
                         "Close it, or remove it.");
      }
      record_.text.append(" ").append(*line);
    }
  }

  // A row that only starts like a comment, such as "#12,0.5,3", is data.
  [[nodiscard]] bool is_comment_row(size_t cells) const {
    const std::string_view text = trim(record_.text);
    return is_comment(text) && (cells != fields_.size() || text.substr(1).starts_with(' '));
  }

  void check_width(size_t cells) const {
    if (cells > fields_.size() || splitter_.full_count() < fields_.size()) {
      const size_t found = cells > fields_.size() ? cells : splitter_.full_count();
      throw InputError(at_line(record_.line),
                       fmt::format("this row has {}, but {} {} has {}", count_of(found, "column"),
                                   has_header() ? "the header on line" : "line",
                                   dialect_.layout_line, fields_.size()),
                       "Give every row the same columns, or remove this one. If the columns are "
                       "cut wrongly, set data.delimiter or data.decimal.");
    }
  }

  LineReader lines_;
  TextRecord record_;
  std::vector<TextRecord> ahead_;
  Dialect dialect_;
  size_t next_ahead_;
  CellSplitter splitter_;
  NumberParser numbers_;
  bool keeps_blank_rows_;
  std::deque<size_t> blank_lines_;
  // The cells of `record_`, until it has been read. Blank rows above it come first.
  std::optional<std::span<const std::string_view>> pending_;
  std::vector<size_t> block_lines_;
  FastLineParser plain_;
  StringPool words_;
  TotalsDetector totals_;
};

}  // namespace

std::unique_ptr<Source> open_delimited(ByteStream stream, const ReadOptions& options) {
  return std::make_unique<DelimitedSource>(std::move(stream), options);
}

}  // namespace mlptrain
