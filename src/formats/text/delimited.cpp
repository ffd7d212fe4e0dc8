#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "formats/readers.hpp"
#include "formats/text/fast_line_parser.hpp"
#include "formats/text/table_reader.hpp"
#include "formats/text/totals.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// Turns a text table's cells into numbers and words.
class DelimitedSource final : public Source {
 public:
  DelimitedSource(ByteStream stream, const ReadOptions& options, const char* format)
      : Source(stream.name()),
        format_(format),
        table_(std::move(stream), options),
        numbers_(dialect_.delimiter == ';', options.decimal) {
    set_missing_codes(MissingCodes(options.missing_values));
    fields_ = dialect_.fields;
    for (Field& field : fields_) {
      lines_.check_encoding(field.name, dialect_.layout_line);
      field.name = lines_.decode(field.name);
      field.unit = lines_.decode(field.unit);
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

  [[nodiscard]] std::string format() const override { return format_; }
  [[nodiscard]] bool has_header() const override { return dialect_.header.has_value(); }
  [[nodiscard]] std::string place(size_t row) const override { return at_line(block_lines_[row]); }
  [[nodiscard]] std::string word(size_t, double cell) const override {
    return lines_.decode(words_.at(cell));
  }
  [[nodiscard]] std::optional<LineUse> line_use() const override { return table_.ledger().use(); }

  size_t read(std::span<const ColumnSlice> picks, Block block) override {
    if (block_lines_.empty()) {
      begin(picks);
    }
    block_lines_.clear();
    first_text_.reset();
    first_gap_.reset();
    while (block_lines_.size() < block.rows) {
      const size_t known_words = words_.all().size();
      const size_t line = read_row(picks, block.row(block_lines_.size()));
      if (line == 0) {
        break;
      }
      block_lines_.push_back(line);
      for (const std::string& word : std::span(words_.all()).subspan(known_words)) {
        lines_.check_encoding(word, line);
      }
    }
    if (block_lines_.empty() && !std::exchange(is_closed_, true)) {
      table_.close(*this);
    }
    block.rows = block_lines_.size();
    mark_missing_codes(picks, block);
    watch_for_totals(picks, block);
    return block.rows;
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

  [[nodiscard]] std::string at_line(size_t line) const { return table_.records().at_line(line); }

  void begin(std::span<const ColumnSlice> picks) {
    plain_ = FastLineParser(dialect_.delimiter, fields_, picks);
    for (const ColumnSlice& pick : picks) {
      if (pick.as_word) {
        table_.allow_words(pick.field);
      }
    }
    // A later "0,5" tells what an earlier "1,234" means.
    TableSplitter splitter(dialect_.delimiter, dialect_.shape, codes_, dialect_.edges);
    for (const TextRecord& record : table_.ahead()) {
      const bool is_row = !is_comment(record.text) && numbers_.mark() == 0 &&
                          splitter.split(record.text) == LineKind::row;
      for (const ColumnSlice& pick : is_row ? picks : std::span<const ColumnSlice>()) {
        if (pick.field < splitter.cells().size() && !pick.as_word) {
          numbers_(splitter.cells()[pick.field]);
        }
      }
    }
  }

  // Fills the next row and returns its line, or 0 at the end of the file.
  size_t read_row(std::span<const ColumnSlice> picks, double* row) {
    const size_t line = table_.next(
        [&](std::string_view text) { return plain_.read(text, numbers_.mark(), words_, row); });
    if (!table_.has_cells()) {
      return line;
    }
    const Cells cells = table_.cells();
    totals_.see_cells(cells, totals_.rows() + block_lines_.size(), line);
    for (const ColumnSlice& pick : picks) {
      const std::string_view cell = pick.field < cells.size() ? cells[pick.field] : "";
      const std::optional<double> value =
          pick.as_word ? words_.index_of(cell, fields_[pick.field].na_is_word) : numbers_(cell);
      const bool is_gap =
          value ? std::isnan(*value) : is_missing(cell) || codes_.has_word(lines_.decode(cell));
      row[pick.slot] = is_gap ? NAN : value.value_or(INFINITY);
      if (std::optional<std::string>& first = is_gap ? first_gap_ : first_text_;
          !first && (is_gap || !value)) {
        first = lines_.decode(cell);
      }
    }
    return line;
  }

  const char* format_;
  TableReader table_;
  const Dialect& dialect_ = table_.dialect();
  LineReader& lines_ = table_.records().lines();
  NumberParser numbers_;
  std::vector<size_t> block_lines_;
  FastLineParser plain_;
  StringPool words_;
  TotalsDetector totals_;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<Source> open_delimited(ByteStream stream, const ReadOptions& options,
                                       const char* format) {
  return std::make_unique<DelimitedSource>(std::move(stream), options, format);
}

}  // namespace mlptrain
